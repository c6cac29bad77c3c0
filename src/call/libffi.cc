// Calls through libffi.
#include "src/call/libffi.h"

#include <alloca.h>

#include <algorithm>
#include <map>

#include <mortise/types/layout.h>

#include "src/base/failure.h"
#include "src/call/frame.h"

namespace mortise::detail {

void libffi_deleter::operator()(libffi_call* prepared) const noexcept { delete prepared; }

namespace {

constexpr std::size_t integer_register_count = is_x86_64 ? 6 : 8;
constexpr std::size_t most_portable_members = 1 << 16;

result<void> prepare_cif(bound_function& function, ffi_type* returns, binding::raw_thunk thunk,
                         bool are_c_types) {
  libffi_call& call = *function.libffi;
  const auto count = static_cast<unsigned>(call.parameters.size());
  // Stand-ins need no such care: both ABIs that we plan for pass extra arguments like any other.
  const auto fixed = static_cast<unsigned>(function.fixed_count);
  const bool is_variadic = function.is_variadic_call && fixed != 0 && are_c_types;
  const ffi_status status = is_variadic ? ffi_prep_cif_var(&call.cif, FFI_DEFAULT_ABI, fixed, count,
                                                           returns, call.parameters.data())
                                        : ffi_prep_cif(&call.cif, FFI_DEFAULT_ABI, count, returns,
                                                       call.parameters.data());
  if (status != FFI_OK)
    return fail(errc::unsupported, "libffi refuses it, with status ", static_cast<int>(status));
  function.raw = thunk;
  return {};
}

void invoke(const bound_function& function, void* result, void** values) {
  ffi_call(&function.libffi->cif, reinterpret_cast<void (*)()>(function.address), result, values);
}

unsigned char* align_up(void* memory, std::size_t alignment) {
  return reinterpret_cast<unsigned char*>(
      round_up(reinterpret_cast<std::uintptr_t>(memory), alignment));
}

// In the caller's frame, where it is freed, since call_raw has no way to report a failed malloc.
#define MORTISE_ALIGNED_ALLOCA(size, alignment) align_up(alloca((size) + (alignment)), alignment)

// Stand-ins, by a plan.

// No ABI returns or passes this in registers, whatever size it claims.
ffi_type* memory_stand_in(libffi_call& call, std::size_t size) {
  return call.make_struct({call.make_struct({&ffi_type_uint8}, 128)}, size);
}

[[gnu::cold]] ffi_type* result_stand_in(libffi_call& call, const call_plan& plan) {
  if (plan.result_in_memory && !is_x86_64) return memory_stand_in(call, 128);
  if (plan.result_in_memory) return &ffi_type_pointer;  // A callee gives the address back.
  if (plan.result.empty()) return &ffi_type_void;
#ifdef __x86_64__
  if (plan.result[0].where == place::x87_register) {
    return plan.result.size() == 2 ? &ffi_type_complex_longdouble : &ffi_type_longdouble;
  }
#endif
  ffi_type* const vector = is_x86_64 ? &ffi_type_double : &ffi_type_longdouble;
  std::vector<ffi_type*> members;
  members.reserve(plan.result.size() + 1);
  for (const piece& part : plan.result)
    members.push_back(part.where == place::integer_register ? &ffi_type_uint64 : vector);
  return members.size() == 1 ? members[0] : call.make_struct(std::move(members));
}
result_registers call_by_plan(const binding* self, void* const* arguments, void* result) {
  const bound_function& function = as_bound(self);
  const call_plan& plan = *function.plan;
  const std::span<const ctype* const> types = function.signature->parameters();

  auto* const sources = static_cast<void**>(alloca((types.size() + 1) * sizeof(void*)));
  std::copy_n(arguments, types.size(), sources);
  for (const piece& part : plan.arguments) {
    if (!part.is_reference) continue;
    unsigned char* const copy =
        MORTISE_ALIGNED_ALLOCA(part.size, types[part.argument]->alignment());
    sources[part.argument] = std::memcpy(copy, arguments[part.argument], part.size);
  }
  register_image registers;
  unsigned char* const stack = MORTISE_ALIGNED_ALLOCA(plan.stack_size, 16);
  fill_frame(plan, sources, result, registers, stack);

  // Built for each call, because libffi before 3.7 overwrites it.
  const std::size_t count = function.libffi->parameters.size();
  auto* const values = static_cast<void**>(alloca((count + 1) * sizeof(void*)));
  std::size_t next = 0;
  for (; next < function.libffi->integer_stand_ins; ++next)
    values[next] = &registers.integers[next];
  for (std::size_t index = 0; index < plan.vector_registers; ++index)
    values[next++] = registers.vectors[index];
  for (std::size_t offset = 0; next < count; offset += 8) values[next++] = stack + offset;

  alignas(16) unsigned char returned[64]{};
  invoke(function, plan.result_in_memory && !is_x86_64 ? result : returned, values);
  const unsigned char* from = returned;
  for (const piece& part : plan.result) {
    std::memcpy(static_cast<unsigned char*>(result) + part.offset, from, part.size);
    from += size_of_stand_in(part);
  }
  return {};
}

// C's own types, for any ABI.

class portable_types {
 public:
  explicit portable_types(libffi_call& call) : call_{call} {}

  [[gnu::cold]] result<ffi_type*> of(const ctype& given) {
    const ctype& type = given.canonical();
    if (type.kind() != type_kind::struct_type) {
      if (ffi_type* const found = of_scalar(type)) return found;
      return fail(errc::unsupported, "libffi cannot describe ", type.name(), " on this machine");
    }
    if (const auto known = known_.find(&type); known != known_.end()) return known->second;
    MORTISE_TRY_LET(made, of_struct(type));
    return known_[&type] = made;
  }

 private:
  static ffi_type* of_scalar(const ctype& type) {
    if (type.kind() == type_kind::void_type) return &ffi_type_void;
    if (type.kind() == type_kind::pointer || type.kind() == type_kind::host_object)
      return &ffi_type_pointer;
    if (type.is_integral()) {
      switch (type.size()) {
        case 1: return type.is_signed() ? &ffi_type_sint8 : &ffi_type_uint8;
        case 2: return type.is_signed() ? &ffi_type_sint16 : &ffi_type_uint16;
        case 4: return type.is_signed() ? &ffi_type_sint32 : &ffi_type_uint32;
        case 8: return type.is_signed() ? &ffi_type_sint64 : &ffi_type_uint64;
        default: return nullptr;
      }
    }
    switch (type.scalar()) {
      case scalar::float32: return &ffi_type_float;
      case scalar::float64: return &ffi_type_double;
      case scalar::long_double: return &ffi_type_longdouble;
#ifdef FFI_TARGET_HAS_COMPLEX_TYPE
      case scalar::complex_float32: return &ffi_type_complex_float;
      case scalar::complex_float64: return &ffi_type_complex_double;
      case scalar::complex_long_double: return &ffi_type_complex_longdouble;
#endif
      default: return nullptr;
    }
  }

  // libffi assumes that each member follows the last at its natural alignment.
  result<ffi_type*> of_struct(const ctype& type) {
    const auto refusal = [&type](std::string_view reason) {
      return fail(errc::unsupported, "libffi cannot describe ", type.name(), ", which ", reason);
    };
    std::vector<ffi_type*> members;
    std::size_t end = 0;
    std::size_t alignment = 1;
    for (const field_info& member : type.members()) {
      if (member.is_bit_field) return refusal("has a bit-field");
      if (member.type->size() == 0) return refusal("has a member of no size");
      const ctype& item = member.type->item().canonical();
      if (member.offset() != round_up(end, item.alignment()))
        return refusal("is packed, aligned or partly listed");
      // A member that was left out could hide in a gap, or beside a real in an anonymous union.
      if (type.is_partial() &&
          (member.offset() != end || (!item.is_integral() && item.kind() != type_kind::pointer))) {
        return refusal(
            "may have members that are not listed; describe it with record<> or the builder");
      }
      MORTISE_TRY_LET(element, of(item));
      const std::size_t count = member.type->size() / item.size();
      if (members.size() + count > most_portable_members) return refusal("has too many elements");
      members.insert(members.end(), count, element);
      end = member.bit_end() / 8;
      alignment = larger(alignment, item.alignment());
    }
    if (members.empty()) return refusal("is empty");
    if (alignment != type.alignment() ||
        type.size() != (type.is_partial() ? end : round_up(end, alignment))) {
      return refusal("is packed, aligned or partly listed");
    }
    return call_.make_struct(std::move(members));
  }

  libffi_call& call_;
  std::map<const ctype*, ffi_type*> known_;
};

result_registers call_portably(const binding* self, void* const* arguments, void* result) {
  const bound_function& function = as_bound(self);
  const std::span<const ctype* const> types = function.signature->parameters();
  // Some ports read a struct in whole words, or let the callee write to it, so each gets a copy.
  auto* const values = static_cast<void**>(alloca((types.size() + 1) * sizeof(void*)));
  for (std::size_t index = 0; index < types.size(); ++index) {
    values[index] = arguments[index];
    if (!types[index]->is_record()) continue;
    unsigned char* const copy = MORTISE_ALIGNED_ALLOCA(round_up(types[index]->size(), 16), 16);
    values[index] = std::memcpy(copy, arguments[index], types[index]->size());
  }
  // libffi writes a small result as whole registers.
  const std::size_t size = function.signature->element().size();
  alignas(16) unsigned char returned[64]{};
  invoke(function, size <= sizeof returned ? returned : result, values);
  if (size != 0 && size <= sizeof returned) std::memcpy(result, returned, size);
  return {};
}

}  // namespace

[[gnu::cold]] result<void> prepare_stand_ins(bound_function& function) {
  const call_plan& plan = *function.plan;
  function.libffi.reset(new libffi_call);
  libffi_call& call = *function.libffi;
  // On AArch64 the stack is given word by word, and words go there once the registers are full.
  call.integer_stand_ins =
      plan.stack_size != 0 && !is_x86_64 ? integer_register_count : plan.integer_registers;
  call.parameters.assign(call.integer_stand_ins, &ffi_type_uint64);
  call.parameters.insert(call.parameters.end(), plan.vector_registers,
                         is_x86_64 ? &ffi_type_double : &ffi_type_longdouble);
  if (!is_x86_64) {
    call.parameters.insert(call.parameters.end(), plan.stack_size / 8, &ffi_type_uint64);
  } else if (plan.stack_size != 0) {
    call.parameters.push_back(memory_stand_in(call, plan.stack_size));
  }
  return prepare_cif(function, result_stand_in(call, plan), &call_by_plan, false);
}

result<void> prepare_libffi(bound_function& function) {
  MORTISE_TRY(keep_plan(function));
  if (function.plan->stack_alignment > 16) {
    return fail(errc::unsupported,
                "libffi cannot align an argument to more than 16 bytes; use the native back end, "
                "or pass a pointer");
  }
  return prepare_stand_ins(function);
}

[[gnu::cold]] result<void> prepare_portable_libffi(bound_function& function) {
  function.libffi.reset(new libffi_call);
  portable_types types{*function.libffi};
  const ctype& signature = *function.signature;
  result<ffi_type*> returns = types.of(signature.element());
  if (!returns) return about_result(signature.element(), std::move(returns).error());
  for (const ctype* parameter : signature.parameters()) {
    std::vector<ffi_type*>& listed = function.libffi->parameters;
    result<ffi_type*> type = types.of(*parameter);
    if (!type) return about_argument(listed.size(), *parameter, std::move(type).error());
    listed.push_back(*type);
  }
  return prepare_cif(function, *returns, &call_portably, true);
}

}  // namespace mortise::detail
