// The one gateway to libffi.
//
// libffi cannot describe unions, bit-fields or packing, and some releases pass plain structs in the
// wrong place. So where Mortise has a classifier, libffi gets only *stand-ins* that it cannot get
// wrong: one scalar for each register, and an image of the stack. Elsewhere libffi gets the real C
// types, and a type that it cannot describe is refused. Either way libffi reads its arguments from
// a frame, so it acts as one more invoker.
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
// libffi keeps pointers into these members, so none of them may move once the cif is prepared.
struct libffi_call {
  MORTISE_COLD ffi_type* make_struct(std::vector<ffi_type*> members, std::size_t preset_size = 0) {
    members.push_back(nullptr);
    ffi_type** const elements = member_lists.emplace_back(std::move(members)).data();
    const auto alignment = static_cast<unsigned short>(preset_size != 0 ? 8 : 0);
    return &structs.emplace_back(ffi_type{preset_size, alignment, FFI_TYPE_STRUCT, elements});
  }

  mutable ffi_cif cif{};  // ffi_call only reads it.
  std::vector<ffi_type*> parameters;
  std::vector<std::uint32_t> places;  // each parameter's offset in a frame
  bool takes_result_address = false;  // libffi, not the frame, passes the result's address to C
  std::list<ffi_type> structs;
  std::list<std::vector<ffi_type*>> member_lists;
};
#endif

// Both functions set the layout's invoker. The result's steps then refer to libffi's result buffer.
result<void> prepare_stand_ins(call_layout& layout, const call_plan& plan);
result<void> prepare_c_types(call_layout& layout, const ctype& signature,
                             const declared_arity& arity);

}  // namespace MORTISE_NAMESPACE::detail
