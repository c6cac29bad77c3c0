// The heap objects behind the built-in value, and the value's non-inline functions.
#pragma once

#include <mortise/value/value.h>

#include <cstring>
#include <vector>

#include <mortise/base/impl/failure.h>
#include <mortise/base/impl/utf8.h>
#include <mortise/types/builder.h>
#include <mortise/value/convert.h>
#include <mortise/value/impl/spare_blocks.h>

namespace MORTISE_NAMESPACE {
namespace detail {
namespace {

// Past these limits, the rest of a list is printed as "...".
constexpr int deepest_printed_list = 32;
constexpr std::size_t longest_printed_list = 1 << 16;

value adopt_object_as_value(std::uintptr_t kind, object* made) {
  return value_access::adopt({kind, reinterpret_cast<std::uintptr_t>(made)});
}

struct number_object : object {
  explicit number_object(const datum& held) : object{table}, number{held} {}

  static void print(const object& self, std::string& out) {
    detail::print(static_cast<const number_object&>(self).number, out);
  }
  static constexpr object_operations table{"number", &delete_object<number_object>, nullptr,
                                           &print};
  datum number;
};

struct counted_pointer : pointer_object {
  counted_pointer(const ctype& pointer_type, void* address, ref<region> kept) noexcept
      : pointer_object{{&pointer_type, address, kept.get()}},
        type{pointer_type},
        owner{std::move(kept)} {}

  type_ref type;
  ref<region> owner;
};

void destroy_pointer(object& dead) noexcept {
  static_cast<counted_pointer&>(dead).~counted_pointer();
  recycle_block(&dead);
}

struct list_object : object {
  list_object(std::vector<value> held, bool named)
      : object{table}, items{std::move(held)}, is_named{named} {}

  void print_within(int depth, std::string& out) const {
    out += is_named ? '{' : '[';
    for (std::size_t index = 0; index < items.size(); ++index) {
      if (index != 0) out += is_named && index % 2 == 1 ? ": " : ", ";
      if (depth == deepest_printed_list || out.size() > longest_printed_list) {
        out += "...";
        break;
      }
      const object* const inner = items[index].heap_object();
      if (inner != nullptr && inner->operations == &table) {
        static_cast<const list_object*>(inner)->print_within(depth + 1, out);
      } else if (datum inspected = items[index].inspect();
                 (inspected.kind == value_kind::text || inspected.kind == value_kind::bytes) &&
                 inspected.string.size > longest_printed_list) {
        inspected.string.size = start_of(inspected.string.view(), longest_printed_list).size();
        detail::print(inspected, out);
        out += "...";
      } else {
        out += items[index].to_string();
      }
    }
    out += is_named ? '}' : ']';
  }
  static void visit(const object& self, object_visitor each, void* state) {
    for (const value& item : static_cast<const list_object&>(self).items) {
      if (object* const held = item.heap_object()) each(*held, state);
    }
  }
  static void print(const object& self, std::string& out) {
    static_cast<const list_object&>(self).print_within(0, out);
  }
  static constexpr object_operations table{"list", &delete_object<list_object>, &visit, &print};
  std::vector<value> items;
  bool is_named;
};

struct failure_object : object {
  explicit failure_object(error held) : object{table}, cause{std::move(held)} {}

  static constexpr object_operations table{"error", &delete_object<failure_object>, nullptr,
                                           nullptr};
  error cause;
};

value pointer_value(const datum::pointer_data& pointer) {
  if (pointer.owner == nullptr)
    return value_access::share(pointer_words(*pointer.type, pointer.address));
  return value_access::adopt(
      owned_pointer_words(*pointer.type, pointer.address, ref<region>::share(pointer.owner)));
}

}  // namespace
}  // namespace detail

constinit const object_operations detail::pointer_object::table{
    "pointer", &detail::destroy_pointer,
    [](const object& self, object_visitor each, void* state) {
      each(*static_cast<const detail::pointer_object&>(self).pointer.owner, state);
    },
    [](const object& self, std::string& out) {
      detail::print(detail::datum_of(static_cast<const detail::pointer_object&>(self).pointer),
                    out);
    }};

MORTISE_NOINLINE detail::value_words detail::owned_pointer_words(const ctype& type, void* address,
                                                                 ref<region> owner) {
  static_assert(sizeof(detail::counted_pointer) <= block_size);
  object* const made =
      ::new (take_block()) detail::counted_pointer{type, address, std::move(owner)};
  return {detail::tag::owned_pointer, reinterpret_cast<std::uintptr_t>(made)};
}

MORTISE_NOINLINE void detail::retain(detail::value_words counted) noexcept {
  if (counted.tag >= detail::tag::first_pointer)
    return retain(*data_of(counted.pointer_type()).owner);
  retain(*reinterpret_cast<object*>(counted.payload));
}

MORTISE_NOINLINE void detail::release(detail::value_words counted) noexcept {
  if (counted.tag >= detail::tag::first_pointer)
    return release(*data_of(counted.pointer_type()).owner);
  object& held = counted.as_object<object>();
  if (!drop_count(held)) return;
  if (counted.tag == detail::tag::data) {
    return static_cast<const typed_region::operations_table*>(held.operations)
        ->discard(static_cast<typed_region&>(held));
  }
  // A pointer object can skip the queue in destroy(), because its owner goes through that queue.
  counted.tag == detail::tag::owned_pointer ? detail::destroy_pointer(held) : destroy(held);
}

value::value(std::string_view text)
    : value{detail::adopt_object_as_value(detail::tag::text,
                                          detail::copy_string(text).value().leak())} {}

value::value(const constant& declared) {
  const auto bits = static_cast<uint128>(declared.integer);
  switch (declared.kind) {
    case constant_kind::integer:
      *this = of(detail::from_bits(*declared.type, 8 * declared.type->size(), bits));
      break;
    case constant_kind::real:
      *this = declared.type->size() > sizeof(double) ? value{declared.real}
                                                     : value{static_cast<double>(declared.real)};
      break;
    case constant_kind::string: *this = declared.string; break;
    case constant_kind::pointer:
      *this = detail::pointer_value(
          {declared.type, reinterpret_cast<void*>(static_cast<std::uintptr_t>(bits)), nullptr});
      break;
  }
}

value value::bytes(std::span<const std::byte> contents) {
  const std::string_view characters{reinterpret_cast<const char*>(contents.data()),
                                    contents.size()};
  return detail::adopt_object_as_value(detail::tag::bytes,
                                       detail::copy_string(characters).value().leak());
}

value value::list(std::span<const value> items) {
  return detail::adopt_object_as_value(
      detail::tag::list, new detail::list_object{{items.begin(), items.end()}, false});
}

value value::named(std::span<const std::pair<std::string_view, value>> items) {
  std::vector<value> names_and_items;
  names_and_items.reserve(2 * items.size());
  for (const auto& [name, item] : items) {
    names_and_items.emplace_back(name);
    names_and_items.push_back(item);
  }
  return detail::adopt_object_as_value(detail::tag::named,
                                       new detail::list_object{std::move(names_and_items), true});
}

result<value> value::pointer(const ctype& pointer_type, std::uintptr_t address) {
  if (pointer_type.kind() != type_kind::pointer || !pointer_type.is_native()) {
    return detail::fail(errc::type_mismatch, pointer_type.name(),
                        " is not a pointer type of this machine");
  }
  return detail::pointer_value({&pointer_type, reinterpret_cast<void*>(address), nullptr});
}

MORTISE_NOINLINE value value::of(const datum& inspected) {
  switch (inspected.kind) {
    case value_kind::boolean: return inspected.integer != 0;
    case value_kind::integer:
      if (!inspected.is_wide) return inspected.integer;
      if (inspected.wide_integer.fits(64, false))
        return static_cast<std::uint64_t>(inspected.wide_integer.bits);
      return detail::adopt_object_as_value(detail::tag::boxed_number,
                                           new detail::number_object{inspected});
    case value_kind::real:
      if (!inspected.is_wide) return inspected.real;
      [[fallthrough]];
    case value_kind::complex:
      return detail::adopt_object_as_value(detail::tag::boxed_number,
                                           new detail::number_object{inspected});
    case value_kind::text: return inspected.string.view();
    case value_kind::bytes: return bytes(inspected.string.view());
    case value_kind::pointer: return detail::pointer_value(inspected.pointer);
    case value_kind::data:
      return detail::adopt_object_as_value(detail::tag::data,
                                           ref<object>::share(inspected.data).leak());
    default: return {};
  }
}

MORTISE_NOINLINE datum detail::inspect(detail::value_words words) noexcept {
  switch (words.tag) {
    case detail::tag::null: return {};
    case detail::tag::boolean: return datum::of(words.payload != 0);
    case detail::tag::integer: return datum::of(static_cast<std::int64_t>(words.payload));
    case detail::tag::large_integer: return datum::of(words.payload);
    case detail::tag::real: return datum::of(__builtin_bit_cast(double, words.payload));
    case detail::tag::borrowed_text: {
      const auto* const text = reinterpret_cast<const char*>(words.payload);
      return datum::of_string(value_kind::text, {text, std::strlen(text), nullptr, true});
    }
    case detail::tag::checked_struct: return datum::of_other("struct");
    case detail::tag::boxed_number: return words.as_object<detail::number_object>().number;
    case detail::tag::text:
    case detail::tag::bytes: {
      auto* const owner = &words.as_object<region>();
      return datum::of_string(
          words.tag == detail::tag::text ? value_kind::text : value_kind::bytes,
          {reinterpret_cast<const char*>(owner->address), owner->size - 1, owner, false});
    }
    case detail::tag::owned_pointer:
      return datum_of(words.as_object<detail::pointer_object>().pointer);
    case detail::tag::data: return datum::of_data(words.as_object<typed_region>());
    case detail::tag::list:
    case detail::tag::named: return datum::of_items(words.tag == detail::tag::named);
    case detail::tag::other: return datum::of_other(words.as_object<object>().operations->name);
    default: return datum::of_pointer(words.pointer_type(), reinterpret_cast<void*>(words.payload));
  }
}

bool value::is_null() const noexcept {
  const datum inspected = inspect();
  return inspected.kind == value_kind::null ||
         (inspected.kind == value_kind::pointer && inspected.pointer.address == nullptr);
}

std::span<const value> value::items() const noexcept {
  if (words_.tag != detail::tag::list && words_.tag != detail::tag::named) return {};
  return words_.as_object<detail::list_object>().items;
}

result<value> value::unpinned() const {
  datum inspected = inspect();
  if (inspected.kind == value_kind::data && detail::is_native_pointer(*inspected.data->type))
    inspected = detail::unwrapped(inspected);
  switch (inspected.kind) {
    case value_kind::null: return value{};
    case value_kind::text:
    case value_kind::bytes: return value{static_cast<const void*>(inspected.string.data)};
    case value_kind::data:
    case value_kind::pointer: {
      const bool is_data = inspected.kind == value_kind::data;
      if (is_data && !inspected.data->has_address) return detail::has_no_address(inspected);
      const ctype& whole = is_data ? *inspected.data->type : inspected.pointer.type->element();
      const ctype& pointee = is_data && whole.kind() == type_kind::array ? whole.element() : whole;
      const region* const owner = is_data ? inspected.data : inspected.pointer.owner;
      const bool is_read_only = owner != nullptr && owner->is_read_only;
      MORTISE_TRY_LET(type, detail::pointer_type_for(pointee, is_read_only));
      return detail::pointer_value(
          {&*type, is_data ? inspected.data->address : inspected.pointer.address, nullptr});
    }
    default:
      return detail::fail(errc::type_mismatch, detail::describe(inspected), " has no address");
  }
}

result<std::string> value::as_string() const { return detail::to_std_string(inspect()); }

std::string value::to_string() const {
  std::string text;
  const datum inspected = inspect();
  const bool prints_itself =
      inspected.kind >= value_kind::list && heap_object()->operations->print != nullptr;
  if (prints_itself) {
    heap_object()->operations->print(*heap_object(), text);
  } else {
    detail::print(inspected, text);
  }
  return text;
}

MORTISE_NOINLINE detail::value_words detail::failure_words(error&& failure) {
  return detail::value_access::leak(detail::adopt_object_as_value(
      detail::tag::failure, new detail::failure_object{std::move(failure)}));
}

MORTISE_NOINLINE const error& detail::failure_in(detail::value_words failed) noexcept {
  return failed.as_object<detail::failure_object>().cause;
}

result<void> detail::read_as(detail::value_words from, const ctype& type, void* to) {
  const datum inspected = inspect(from);
  if (type.is_arithmetic()) return store_number(type, inspected, to);
  if (type.kind() == type_kind::pointer) {
    MORTISE_TRY_LET(pointer, to_pointer(type, inspected));
    if (pointer.copy) {
      return detail::fail(errc::no_owner,
                          "nothing would own a wide copy of the text; store it in a cdata");
    }
    std::memcpy(to, static_cast<const void*>(&pointer.address), sizeof pointer.address);
    return {};
  }
  if (!holds_value_of(type, inspected)) {
    return detail::fail(errc::type_mismatch, "expected a ", type.name(), ", got ",
                        describe(inspected));
  }
  std::memcpy(to, inspected.data->address, type.size());
  return {};
}

}  // namespace MORTISE_NAMESPACE
