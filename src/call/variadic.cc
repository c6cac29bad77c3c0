#include "src/call/variadic.h"

#include <alloca.h>

#include <algorithm>
#include <bit>

#include <mortise/types/builder.h>
#include <mortise/value/convert.h>

#include "src/base/failure.h"
#include "src/call/checked.h"
#include "src/call/frame.h"
#include "src/data/select.h"

namespace mortise::detail {
namespace {

constexpr std::size_t most_cached = 32;

// An integer always travels as a whole word, so it is right for `%d` and for `%ld`.
const ctype& integer_for(wide_integer number) {
  if (number.fits(64, true)) return type_of<long>();
  if (number.fits(64, false)) return type_of<unsigned long>();
  return number.fits(128, true) ? type_of<int128>() : type_of<uint128>();
}

result<const ctype&> type_for(const datum& shown) {
  switch (shown.kind) {
    case value_kind::boolean:
    case value_kind::integer: return integer_for(shown.exact_integer());
    case value_kind::real: return shown.is_wide ? type_of<long double>() : type_of<double>();
    case value_kind::text: return type_of<const char*>();
    case value_kind::null:
    case value_kind::bytes:
    case value_kind::pointer: return type_of<const void*>();
    case value_kind::data: {
      const ctype& type = shown.data->type->canonical();
      if (data_of(*shown.data->type).has_odd_promotion) return *shown.data->type;  // to be refused
      if (type.kind() == type_kind::array || type.kind() == type_kind::pointer)
        return type_of<const void*>();
      return type.is_integral() && type.size() <= 8 ? integer_for(unwrapped(shown).exact_integer())
                                                    : promoted(type);
    }
    default:
      return fail(errc::type_mismatch, "no parameter gives the type of ", describe(shown),
                  "; pass a cdata");
  }
}

result_registers promote_and_call(const binding* self, void* const* arguments, void* result) {
  const bound_function& function = as_bound(self);
  const std::span<const ctype* const> types = function.signature->parameters();
  auto* const words = static_cast<std::uint64_t*>(alloca(types.size() * sizeof(std::uint64_t)));
  auto* const addresses = static_cast<void**>(alloca(types.size() * sizeof(void*)));
  for (std::size_t index = 0; index < types.size(); ++index) {
    const ctype& type = *types[index];
    addresses[index] = arguments[index];
    if (index < function.fixed_count || &promoted(type) == &type) continue;
    addresses[index] = &words[index];
    words[index] = load_word(arguments[index], type.size(), type.is_signed());
    if (type.kind() == type_kind::real) {
      words[index] = std::bit_cast<std::uint64_t>(
          double{std::bit_cast<float>(static_cast<std::uint32_t>(words[index]))});
    }
  }
  call_raw(*function.promoted, result, addresses);
  return {};
}

}  // namespace

void prepare_promotion(bound_function& function) { function.raw = &promote_and_call; }

result<ref<binding>> bind_for_values(const bound_function& function, const host_value& arguments,
                                     std::size_t count) {
  const std::size_t fixed = function.parameter_count;
  if (count > max_parameters) {
    return in_call_to(function, fail(errc::limit_exceeded, "a call can have at most ",
                                     max_parameters, " arguments, not ", count));
  }
  const std::span extra{static_cast<const ctype**>(alloca((count - fixed) * sizeof(void*))),
                        count - fixed};
  for (std::size_t index = fixed; index < count; ++index) {
    result<const ctype&> type = type_for((arguments + index).inspect());
    if (!type)
      return in_call_to(function,
                        located_in(std::move(type).error(), concat("argument ", index + 1)));
    extra[index - fixed] = &*type;
  }

  variadic_cache& cache = *function.variations;
  const std::scoped_lock held{cache.lock};
  for (const ref<binding>& known : cache.bindings) {
    if (std::ranges::equal(known->signature->parameters().subspan(fixed), extra)) return known;
  }
  std::vector<type_ref> types;
  types.reserve(extra.size());
  for (const ctype* type : extra) types.emplace_back(*type);
  MORTISE_TRY_LET(made, bind_extra(function, types));
  if (cache.bindings.size() < most_cached) return cache.bindings.emplace_back(made);
  return cache.bindings[cache.next_to_replace++ % most_cached] = made;
}

}  // namespace mortise::detail
