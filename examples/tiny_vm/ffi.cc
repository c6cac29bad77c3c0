// The whole of the VM's FFI. docs/your-vm.md walks through this file.
#include <mortise/ffi.h>

#include <algorithm>

#include "examples/tiny_vm/vm.h"

namespace tiny {
namespace {

using mortise::datum;
using mortise::errc;
using mortise::value_kind;

// Where a value is made, and the FFI that it is made for.
struct place {
  stack* on;
  struct foreign_interface* owner;
};

struct host {
  using context = place;
  using value = handle;
  using pin = std::shared_ptr<cell>;

  // A host must have these five.

  static datum inspect(place /*in*/, handle given) {
    if (const auto* const integer = std::get_if<std::int64_t>(given)) return datum::of(*integer);
    if (const auto* const real = std::get_if<double>(given)) return datum::of(*real);
    if (const auto* const truth = std::get_if<bool>(given)) return datum::of(*truth);
    if (const auto* const foreign = as<mortise::value>(given)) return foreign->inspect();
    // A string can move, so it is transient: C gets a copy.
    if (const auto* const text = as<std::string>(given))
      return datum::of_string(value_kind::bytes, {text->c_str(), text->size(), nullptr, true});
    if (as<list>(given) != nullptr) return datum::of_items(false);
    if (as<record>(given) != nullptr) return datum::of_items(true);
    return *given == cell{} ? datum{} : datum::of_other("function");
  }

  static result<handle> make(place in, const datum& given) {
    const bool is_null = given.kind == value_kind::pointer && given.pointer.address == nullptr;
    if (is_null || given.kind == value_kind::null) return in.on->push({});
    if (given.kind == value_kind::boolean) return in.on->push(given.integer != 0);
    if (given.kind == value_kind::integer && !given.is_wide) return in.on->push(given.integer);
    if (given.kind == value_kind::real && !given.is_wide) return in.on->push(given.real);
    // The datum may borrow from an object that is about to move, so it is copied first.
    if (given.is_string()) return in.on->push_new(std::string{given.string.view()});
    return in.on->push_new(mortise::value::of(given));
  }

  static result<void> for_each(place /*in*/, handle items, auto&& each) {
    if (list* const own = as<list>(items)) {
      for (cell& item : own->items) MORTISE_TRY(each(std::string_view{}, &item));
    } else {
      for (auto& [name, item] : as<record>(items)->fields) MORTISE_TRY(each(name, &item));
    }
    return {};
  }

  static result<pin> make_pin(place in, handle kept) { return in.on->vm.make_root(*kept); }
  static result<handle> pinned_value(place in, const pin& kept) { return in.on->push(*kept); }

  // These four give callbacks and finalisers.

  static bool is_callable(place /*in*/, handle given) {
    return as<closure>(given) != nullptr || as<native>(given) != nullptr ||
           as<mortise::value>(given) != nullptr;
  }
  static result<handle> call(place in, handle callee, std::span<const handle> arguments) {
    return in.on->call(callee, arguments);
  }
  // C may call back on any thread or fiber, so each callback gets a stack of its own.
  static result<void> around_callback(place in, auto run) {
    const mortise::jump_safe<stack> own{in.on->vm};
    return run(place{&*own, in.owner});
  }
  static result<datum> convert(place in, handle given, mortise::conversion_request& request);

  // These three let a list or a record pass for a pointer, and receive what C wrote.

  static constexpr bool passes_items_by_pointer = true;
  static result<handle> make_items(place in, bool are_named, std::size_t /*count*/) {
    return are_named ? in.on->push_new(record{}) : in.on->push_new(list{});
  }
  static result<void> set_item(place /*in*/, handle items, const mortise::selector& part,
                               handle item) {
    if (list* const own = as<list>(items)) {
      const auto index = static_cast<std::size_t>(part.index());
      own->items.resize(std::max(own->items.size(), index + 1));
      own->items[index] = *item;
      return {};
    }
    auto& fields = as<record>(items)->fields;
    auto found = std::ranges::find(fields, part.path(), &std::pair<std::string, cell>::first);
    if (found == fields.end()) found = fields.emplace(found, part.path(), cell{});
    found->second = *item;
    return {};
  }
};

struct foreign_interface : mortise::basic_ffi<host> {};

// A function that is passed to C becomes a callback, which lasts as long as the FFI. One that can
// be freed comes from `cast`.
result<datum> host::convert(place in, handle given, mortise::conversion_request& request) {
  const datum plain = inspect(in, given);
  if (plain.kind != value_kind::other || !is_function_pointer(request.wanted()))
    return request.loosely(plain);
  return in.owner->keep_callback(request.wanted(), given, nullptr, in);
}

}  // namespace

void define_ffi(machine& vm) {
  using functions = mortise::ffi_functions<host>;
  using arguments = std::span<const handle>;
  const auto ffi = std::make_shared<foreign_interface>();
  const place home{&vm.main, ffi.get()};
  ffi->set_attachment(*mortise::current_attachment(), home);

  functions::for_each([&vm, owner = ffi.get()](const functions::entry& listed) {
    vm.define(listed.name, [owner, &listed](stack& on, arguments given) {
      return listed(*owner, given, {&on, owner});
    });
  });
  vm.define("to_object", [](stack& on, arguments given) -> result<handle> {
    if (given.size() != 1) return mortise::error{errc::argument_count, "to_object takes one value"};
    return foreign_interface::to_object(given[0], {&on, nullptr});
  });
  vm.call_foreign = [ffi](stack& on, arguments given) {
    return ffi->call(given[0], given.subspan(1), {&on, ffi.get()});
  };
  vm.after_collection = [ffi] { ffi->collect_cycles(); };
  vm.before_closing = [ffi, home] { ffi->run_finalisers(home); };
}

}  // namespace tiny
