// The one gateway to libffi.
//
// libffi cannot describe unions, bit-fields or packing, and some releases misplace plain structs.
// So where we have a plan, it gets only stand-ins that it cannot get wrong: one scalar for each
// register, and an image of the stack. Elsewhere it gets C's types, or the shape is refused.
#pragma once

#include <ffi.h>

#include <deque>
#include <vector>

#include "src/call/bound.h"

namespace mortise::detail {

// libffi keeps pointers into all of these, so none may move once the cif is prepared.
struct libffi_call {
  [[gnu::cold]] ffi_type* make_struct(std::vector<ffi_type*> members, std::size_t preset_size = 0) {
    members.push_back(nullptr);
    ffi_type** const elements = member_lists.emplace_back(std::move(members)).data();
    const auto alignment = static_cast<unsigned short>(preset_size != 0 ? 8 : 0);
    return &structs.emplace_back(ffi_type{preset_size, alignment, FFI_TYPE_STRUCT, elements});
  }

  mutable ffi_cif cif{};  // ffi_call only reads it.
  std::vector<ffi_type*> parameters;
  std::deque<ffi_type> structs;
  std::deque<std::vector<ffi_type*>> member_lists;
  std::size_t integer_stand_ins = 0;
};

inline std::size_t size_of_stand_in(const piece& part) {
  return part.where == place::integer_register ||
                 (is_x86_64 && part.where == place::vector_register)
             ? 8
             : 16;
}

result<void> prepare_stand_ins(bound_function& function);

}  // namespace mortise::detail
