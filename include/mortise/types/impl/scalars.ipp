// Looks up the descriptor of a basic type at run time, for any target.
#pragma once

#include <mortise/types/scalars.h>

#include <array>
#include <memory>

#include <mortise/base/impl/lazy.h>

namespace MORTISE_NAMESPACE {
namespace detail {
namespace {

constexpr auto native_scalars = []<std::size_t... Id>(std::index_sequence<Id...>) {
  return std::array{&scalar_type<static_cast<scalar>(Id)>()...};
}(std::make_index_sequence<scalar_count>{});

// The basic types of other targets. Built at first use, since as constant data they would add 30 KB
// to every program.
class foreign_scalars {
 public:
  foreign_scalars() noexcept {
    for (std::size_t machine = 0; machine < target_count; ++machine) {
      for (std::size_t index = 0; index < scalar_count; ++index) {
        const auto id = static_cast<scalar>(index);
        const auto of = static_cast<target>(machine);
        std::construct_at(
            &slots_[machine][index].type,
            is_complex(id) ? complex_data(id, find(part_of_complex(id), of)) : scalar_data(id, of));
      }
    }
  }

  const ctype& find(scalar id, target machine) const noexcept {
    return slots_[static_cast<std::size_t>(machine)][static_cast<std::size_t>(id)].type;
  }

 private:
  static constexpr std::size_t target_count = static_cast<std::size_t>(target::other) + 1;

  union slot {
    slot() noexcept {}  // NOLINT(modernize-use-equals-default): a defaulted one is deleted.
    ctype type;
  };
  slot slots_[target_count][scalar_count];
};

}  // namespace
}  // namespace detail

const ctype& scalar_type(scalar id, target machine) noexcept {
  if (machine == target::native) return *detail::native_scalars[static_cast<std::size_t>(id)];
  static constinit detail::lazy<detail::foreign_scalars> others;
  return others.get().find(id, machine);
}

}  // namespace MORTISE_NAMESPACE
