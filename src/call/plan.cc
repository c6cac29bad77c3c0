#include "src/call/plan.h"

#include <algorithm>
#include <set>

#include "src/base/failure.h"

namespace mortise::detail {
namespace {

bool has_data(const ctype& type, std::set<const ctype*>& searched) {
  const ctype& item = type.item().canonical();
  if (type.size() == 0) return false;
  if (!item.is_record() || item.is_partial()) return true;
  return searched.insert(&item).second &&
         std::ranges::any_of(item.members(), [&](const field_info& member) {
           return member.is_bit_field ? !member.name.empty() : has_data(*member.type, searched);
         });
}

}  // namespace

bool is_only_padding(const ctype& type) {
  std::set<const ctype*> searched;
  return type.size() != 0 && !has_data(type, searched);
}

error disputed() {
  return fail(errc::unsupported,
              "GCC and Clang pass this type differently, because of an unnamed bit-field, an array "
              "of no length or a misaligned member; pass a pointer");
}

result<call_plan> plan_call(const ctype& returns, std::span<const ctype* const> parameters) {
  if constexpr (target::native == target::x86_64_linux_gnu) return plan_x86_64(returns, parameters);
  return plan_aarch64(returns, parameters);
}

result<call_plan> plan_with(result_planner plan_result, argument_planner plan_argument,
                            const ctype& returns, std::span<const ctype* const> parameters) {
  call_plan plan;
  plan.arguments.reserve(parameters.size());
  if (auto done = plan_result(returns, plan); !done)
    return about_result(returns, std::move(done).error());
  for (std::uint32_t index = 0; index < parameters.size(); ++index) {
    if (auto done = plan_argument(*parameters[index], index, plan); !done) {
      return about_argument(index, *parameters[index], std::move(done).error());
    }
  }
  return plan;
}

error about_argument(std::size_t index, const ctype& type, error failure) {
  return std::move(failure).prefixed(concat("argument ", index + 1, " (", type.name(), "): "));
}

error about_result(const ctype& type, error failure) {
  return std::move(failure).prefixed(concat("the result (", type.name(), "): "));
}

error undescribed_by_value(const ctype& type) {
  return fail(errc::incomplete_type, "the members of ", type.name(),
              " are not known; its MORTISE_STRUCT must be visible wherever it is used");
}

}  // namespace mortise::detail
