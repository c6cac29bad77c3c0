// Calls with more arguments than the function has parameters. Each list of extra types gets a
// binding of its own, as if the function had been declared with them.
#pragma once

#include <mortise/call/impl/variadic.h>

#include <algorithm>
#include <vector>

#include <mortise/base/impl/errno_guard.h>
#include <mortise/base/impl/failure.h>
#include <mortise/call/impl/declared_rules.h>
#include <mortise/call/macro_call.h>
#include <mortise/call/thunks.h>
#include <mortise/data/impl/select.h>
#include <mortise/types/builder.h>
#include <mortise/value/convert.h>

namespace MORTISE_NAMESPACE::detail {
namespace {

// At most this many lists of extra types are cached. Any further list is bound again at each call.
constexpr std::size_t max_variations = 512;

result<const ctype&> type_for(const host_value& argument) {
  MORTISE_TRY_LET(given, examine(argument));
  const datum& inspected = given.inspected;
  if (const ctype* const plain = plain_extra_type(datum_view<>{inspected})) return *plain;
  switch (inspected.kind) {
    case value_kind::integer: return integer_for(inspected.exact_integer());
    case value_kind::real: return type_of<long double>();
    case value_kind::data: {
      const ctype& type = inspected.data->type->canonical();
      if (data_of(*inspected.data->type).has_odd_promotion)
        return *inspected.data->type;  // bind_extra() refuses it
      if (type.kind() == type_kind::pointer) return type_of<const void*>();
      return type.is_integral() && type.size() <= 8
                 ? integer_for(unwrapped(inspected).exact_integer())
                 : promoted(type);
    }
    default:
      return fail(errc::type_mismatch, "no parameter gives the type of ", describe(inspected),
                  "; pass a cdata");
  }
}

}  // namespace

const ctype& integer_for(wide_integer number) {
  if (number.fits(64, true)) return type_of<std::int64_t>();
  if (number.fits(64, false)) return type_of<std::uint64_t>();
  return number.fits(128, true) ? type_of<int128>() : type_of<uint128>();
}

void remember(variations& known, std::uint64_t key, ref<binding> made) {
  if (known.count >= max_variations) return;
  ++known.count;
  std::atomic<variations::variation*>& list = known.list_for(key);
  auto* const added = new variations::variation{key, std::move(made), list};
  while (!list.compare_exchange_weak(added->next, added)) {
  }
}

error in_argument_of(const binding& function, std::size_t index, error failure) {
  return in_call_to(function,
                    with_place_prefix(std::move(failure), concat("argument ", index + 1)));
}

MORTISE_NOINLINE result<ref<binding>> bind_for_count(const binding& function,
                                                     const host_value& arguments,
                                                     std::size_t count) {
  if (function.macro != nullptr) return bind_macro_for(function, arguments, count);
  const std::size_t fixed = function.layout->parameter_count;
  if (function.extras == nullptr ? count != fixed : count < fixed) {
    return in_call_to(function, fail(errc::argument_count,
                                     function.extras != nullptr ? "takes at least " : "takes ",
                                     counted(fixed, "argument"), ", not ", count));
  }
  if (count > max_parameters) {
    return in_call_to(function, fail(errc::limit_exceeded, "a call can have at most ",
                                     max_parameters, " arguments, not ", count));
  }
  const std::span extra{
      static_cast<const ctype**>(__builtin_alloca((count - fixed) * sizeof(void*))), count - fixed};
  std::ranges::fill(extra, nullptr);
  if (auto valid = check_declared_rules(*function.signature, arguments, extra); !valid)
    return in_call_to(function, std::move(valid).error());
  if (extra.empty()) return ref<binding>::share(const_cast<binding*>(&function));
  std::uint64_t key = 0;
  for (std::size_t index = fixed; index < count; ++index) {
    result<const ctype&> type =
        extra[index - fixed] != nullptr ? *extra[index - fixed] : type_for(arguments + index);
    if (!type) return in_argument_of(function, index, std::move(type).error());
    extra[index - fixed] = &*type;
    key = variations::with_type(key, key_of(*type) + data_of(*type).has_odd_promotion);
  }
  if (const binding* const known = function.extras->find(key))
    return ref<binding>::share(const_cast<binding*>(known));

  std::vector<type_ref> types;
  types.reserve(extra.size());
  for (const ctype* type : extra) types.emplace_back(*type);
  MORTISE_TRY_LET(made, bind_extra(function, types));
  remember(*function.extras, key, made);
  return std::move(made);
}

MORTISE_NOINLINE void drop_after_call(void* kept) noexcept {
  const errno_guard guard;
  release(*static_cast<object*>(kept));
}

}  // namespace MORTISE_NAMESPACE::detail
