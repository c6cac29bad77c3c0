// The one gateway to libffi.
//
// libffi cannot describe unions, bit-fields or packing, and some releases misplace plain structs.
// So where we have a classifier, libffi gets only stand-ins that it cannot get wrong: one scalar
// for each register, and an image of the stack. Elsewhere it gets C's types, or the shape is
// refused. Either way its arguments are places in a frame, and it is one more invoker.
#pragma once

#ifndef MORTISE_NO_LIBFFI
#include <ffi.h>
#endif

#include <list>
#include <vector>

#include <mortise/call/impl/layouts.h>

namespace MORTISE_NAMESPACE::detail {

#ifdef MORTISE_NO_LIBFFI
struct libffi_call {};
#else
// libffi keeps pointers into all of these, so none may move once the cif is prepared.
struct libffi_call {
  MORTISE_COLD ffi_type* make_struct(std::vector<ffi_type*> members, std::size_t preset_size = 0) {
    members.push_back(nullptr);
    ffi_type** const elements = member_lists.emplace_back(std::move(members)).data();
    const auto alignment = static_cast<unsigned short>(preset_size != 0 ? 8 : 0);
    return &structs.emplace_back(ffi_type{preset_size, alignment, FFI_TYPE_STRUCT, elements});
  }

  mutable ffi_cif cif{};  // ffi_call only reads it.
  std::vector<ffi_type*> parameters;
  std::vector<std::uint32_t> places;  // of each parameter, in a frame
  bool takes_result_address = false;  // libffi, and not the frame, passes that address on
  std::list<ffi_type> structs;
  std::list<std::vector<ffi_type*>> member_lists;
};
#endif

// Each of these sets the layout's invoker. The result's steps then refer to libffi's own buffer.
result<void> prepare_stand_ins(call_layout& layout, const call_plan& plan);
// `fixed_count` is 0 unless the call is variadic.
result<void> prepare_c_types(call_layout& layout, const ctype& returns,
                             std::span<const ctype* const> parameters, std::size_t fixed_count);

}  // namespace MORTISE_NAMESPACE::detail
