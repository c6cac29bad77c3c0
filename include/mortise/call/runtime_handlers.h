// The handlers of callbacks whose signatures are known at run time. Each can be called with the
// addresses of its arguments, or straight from the registers.
#pragma once

#include <new>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include <mortise/call/callback_slot.h>
#include <mortise/data/fielddesc.h>
#include <mortise/data/host_objects.h>
#include <mortise/value/jumps.h>

namespace MORTISE_NAMESPACE::detail {

template <class Handler>
struct raw_handler {
  static constexpr bool takes_values = false;

  result<void> operator()(void* to, void* const* arguments) {
    if constexpr (std::is_void_v<decltype(handler(to, arguments))>) {
      handler(to, arguments);
      return {};
    } else {
      return handler(to, arguments);
    }
  }

  MORTISE_ALWAYS_INLINE result<void> call_with_registers(const call_layout& layout,
                                                         register_image& registers,
                                                         std::uint64_t& word) {
    void* addresses[entry_integers + vector_registers];
    for (const step& next : layout.steps) addresses[next.argument] = address_in(registers, next);
    alignas(8) unsigned char room[8]{};
    result<void> done = (*this)(room, addresses);
    word = layout.result.format.extend(read_word(room, sizeof room));
    return done;
  }

  Handler handler;
};

// Runs a handler on a host's values.
template <host Host, class Handler>
struct value_handler {
  using context = typename Host::context;
  using value_type = typename Host::value;
  static constexpr bool takes_values = true;

  struct made_values {
    ~made_values() {
      while (count != 0) first[--count].~value_type();
    }
    value_type* first;
    std::size_t count = 0;
  };

  result<void> operator()(void* to, void* const* addresses) {
    return around_callback<Host>(stored_context,
                                 [&](context in) { return run(in, to, addresses); });
  }

  MORTISE_ALWAYS_INLINE result<void> call_with_registers(const call_layout& layout,
                                                         register_image& registers,
                                                         std::uint64_t& word) {
    return around_callback<Host>(stored_context, [&](context in) MORTISE_ALWAYS_INLINE {
      return run(in, layout, registers, word);
    });
  }

  MORTISE_ALWAYS_INLINE result<value_type> call_handler([[maybe_unused]] context in,
                                                        std::span<const value_type> arguments) {
    if constexpr (std::is_invocable_v<Handler&, std::span<const value_type>>) {
      return handler(arguments);
    } else {
      return handler(arguments, in);
    }
  }

  result<void> run(context in, void* to, void* const* addresses) {
    [[maybe_unused]] const auto scope = callback_scope<Host>(in);
    const jump_safe<std::vector<value_type>> arguments;
    arguments->reserve(parameters.size());
    for (const ctype* const type : parameters) {
      result<value_type> next = load(in, *type, addresses[arguments->size()]);
      if (!next) [[unlikely]]
        return std::move(next).error();
      arguments->push_back(*std::move(next));
    }
    const result<value_type> returned = call_handler(in, *arguments);
    if (!returned) [[unlikely]]
      return returned.error();
    return store_result(*returns, host_adapter<Host>::erase(in, &*returned), to);
  }

  MORTISE_ALWAYS_INLINE result<void> run(context in, const call_layout& layout,
                                         register_image& registers, std::uint64_t& word) {
    [[maybe_unused]] const auto scope = callback_scope<Host>(in);
    alignas(
        value_type) unsigned char room[(entry_integers + vector_registers) * sizeof(value_type)];
    auto* const values = reinterpret_cast<value_type*>(room);
    made_values owned{values};
    std::size_t count = 0;
    for (const step& next : layout.steps) {
      result<value_type> made = from_register(in, next, read_word(address_in(registers, next), 8));
      if (!made) [[unlikely]]
        return std::move(made).error();
      ::new (&values[count++]) value_type{*std::move(made)};
      if constexpr (!has_builtin_values<Host>) owned.count = count;
    }
    result<value_type> returned = unpack<Host>(pack<Host>(call_handler(in, {values, count})));
    if (!returned) [[unlikely]]
      return std::move(returned).error();
    if (refuses_owners keeper;
        usually(to_word(layout.result,
                        view_of<Host>(in, *returned, likely_kind(layout.result.format)), keeper,
                        word)) ||
        layout.result.format.kind == word_kind::nothing)
      return {};
    // Copies, so that the value and `word` themselves can stay in registers.
    const value_type unconverted = *std::move(returned);
    std::uint64_t stored = 0;
    result<void> done =
        store_result(*returns, host_adapter<Host>::erase(in, &unconverted), &stored);
    word = layout.result.format.extend(stored);
    return done;
  }

  // For the built-in host, a pointer value borrows the reference that the callback holds on its own
  // type. So none of that host's argument values needs to be destroyed.
  MORTISE_ALWAYS_INLINE result<value_type> from_register(context in, const step& next,
                                                         std::uint64_t word) const {
    if (usually(next.format.kind == word_kind::int32) || next.format.kind != word_kind::pointer)
      return from_word(next.format, word, value_maker<Host>{in});
    const ctype& type = *parameters[next.argument];
    if constexpr (has_builtin_values<Host>) {
      return value_access::adopt(pointer_words(type, reinterpret_cast<void*>(word)));
    } else {
      return value_maker<Host>{in}(
          datum::pointer_data{&type, reinterpret_cast<void*>(word), nullptr});
    }
  }

  MORTISE_DETAIL_ANY_TARGET result<value_type> load(context in, const ctype& type,
                                                    const void* address) const {
    if (const fielddesc<Host>* const entry = fielddesc_table<Host>::find_number(type))
      return entry->get(in, address);
    if constexpr (embeds_data<Host>) {
      if (fits_in_host<Host>(type, type.size()))
        return copy_into_host<Host>(in, type.canonical(), address);
    }
    const result<loaded> read = load_argument(type, address);
    return read ? to_host<Host>(in, *read) : read.error();
  }

  Handler handler;
  std::span<const ctype* const> parameters;  // owned by the callback's type
  const ctype* returns;
  context stored_context;
};

}  // namespace MORTISE_NAMESPACE::detail
