// Calls through libffi.
#pragma once

#ifndef MORTISE_NO_LIBFFI

#include <mortise/call/impl/libffi.h>

#include <algorithm>
#include <map>

#include <mortise/base/impl/failure.h>
#include <mortise/types/layout.h>

namespace MORTISE_NAMESPACE::detail {

namespace {

constexpr std::size_t max_portable_members = 1 << 16;

// Most calls have few arguments, and a fixed-size array is faster than alloca().
constexpr std::size_t few_parameters = 16;

template <bool HasFew>
result_registers invoke_libffi(const invocation& how, void* address, const register_image* frame,
                               register_image* results) {
  const libffi_call& call = *how.libffi;
  // The array of pointers is rebuilt for each call, because libffi before 3.7 overwrites it.
  void* few[few_parameters];
  void** values = few;
  if constexpr (!HasFew)
    values = static_cast<void**>(__builtin_alloca(call.places.size() * sizeof(void*)));
  auto* const words = reinterpret_cast<unsigned char*>(const_cast<register_image*>(frame));
  void** next = values;
  for (const std::uint32_t offset : call.places) *next++ = words + offset;
  void* const to = rarely(call.takes_result_address)
                       ? reinterpret_cast<void*>(frame->integers[result_address_register])
                       : results;
  ffi_call(&call.cif, reinterpret_cast<void (*)()>(address), to, values);
  auto* const bytes = reinterpret_cast<unsigned char*>(results);
  // libffi does not write the padding of an x87 number.
  for (std::size_t index = 0; rarely(index < how.x87_results); ++index)
    std::memset(bytes + 16 * index + 10, 0, 6);
  const std::uint64_t word =
      rarely(call.cif.rtype == &ffi_type_float) ? read_word(bytes, 4) : read_word(bytes, 8);
  return {word, __builtin_bit_cast(double, word)};
}

// `fixed_count` is 0 unless the call is variadic. Stand-ins need none: each is already in its
// place.
result<void> prepare_cif(call_layout& layout, ffi_type* returns, std::size_t fixed_count) {
  libffi_call& call = *layout.how.libffi;
  const auto count = static_cast<unsigned>(call.parameters.size());
#ifdef __x86_64__
  const ffi_abi abi = layout.is_microsoft ? FFI_WIN64 : FFI_DEFAULT_ABI;
#else
  const ffi_abi abi = FFI_DEFAULT_ABI;
#endif
  const ffi_status status =
      fixed_count != 0 ? ffi_prep_cif_var(&call.cif, abi, static_cast<unsigned>(fixed_count), count,
                                          returns, call.parameters.data())
                       : ffi_prep_cif(&call.cif, abi, count, returns, call.parameters.data());
  if (status != FFI_OK)
    return fail(errc::unsupported, "libffi refuses it, with status ", static_cast<int>(status));
  layout.invoke = count <= few_parameters ? &invoke_libffi<true> : &invoke_libffi<false>;
  return {};
}

// Stand-in types, made from the classifier's plan.

// A struct type that no ABI passes or returns in registers, whatever `size` it claims.
ffi_type* memory_stand_in(libffi_call& call, std::size_t size) {
  return call.make_struct({call.make_struct({&ffi_type_uint8}, 128)}, size);
}

MORTISE_COLD ffi_type* result_stand_in(libffi_call& call, const call_plan& plan) {
  if (plan.result_in_memory && !is_x86_64) return memory_stand_in(call, 128);
  if (plan.result_in_memory) return &ffi_type_pointer;  // The callee returns the address.
  if (plan.result.empty()) return &ffi_type_void;
#if defined(__x86_64__) && defined(FFI_TARGET_HAS_COMPLEX_TYPE)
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

// The real C types, for any ABI.

// RISC-V has this many registers for reals. Once they are used up, libffi misplaces a struct that
// is one real.
constexpr std::size_t portable_real_registers = 8;

// How many reals the type has. Only a small type can go in their registers.
std::size_t reals_in(const ctype& type) {
  if (type.size() > 16) return 0;
  const ctype& item = type.item();
  std::size_t count = item.kind() == type_kind::real      ? 1
                      : item.kind() == type_kind::complex ? 2
                                                          : 0;
  for (const field_info& member : item.members()) count += reals_in(*member.type);
  return count * (type.size() / larger(item.size(), 1));
}

bool is_one_real(const ctype& type) {
  if (!type.is_record())
    return type.kind() == type_kind::real || (type.length() == 1 && is_one_real(type.element()));
  return type.members().size() == 1 && is_one_real(*type.members()[0].type);
}

class portable_types {
 public:
  explicit portable_types(libffi_call& call) : call_{call} {}

  MORTISE_COLD result<ffi_type*> of(const ctype& given) {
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

  // libffi assumes that each member follows the previous member at its natural alignment.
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
      // An unlisted member could hide in a gap, or beside a floating-point member in an anonymous
      // union.
      if (type.is_partial() &&
          (member.offset() != end || (!item.is_integral() && item.kind() != type_kind::pointer))) {
        return refusal(
            "may have members that are not listed; describe it with record<> or the builder");
      }
      MORTISE_TRY_LET(element, of(item));
      const std::size_t count = member.type->size() / item.size();
      if (members.size() + count > max_portable_members) return refusal("has too many elements");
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

}  // namespace

MORTISE_COLD result<void> prepare_stand_ins(call_layout& layout, const call_plan& plan) {
  libffi_call& call = *(layout.how.libffi = new libffi_call);
  const auto add = [&call](ffi_type* type, place where, std::size_t index) {
    call.parameters.push_back(type);
    call.places.push_back(place_of({.where = where, .index = static_cast<std::uint32_t>(index)}));
  };
  const auto is_wide = [](const piece& part) {
    return part.where == place::vector_register && part.size > sizeof(long double);
  };
  if (layout.is_microsoft ? !plan.result.empty() && plan.result[0].size > 8
                          : std::ranges::any_of(plan.arguments, is_wide) ||
                                std::ranges::any_of(plan.result, is_wide))
    return fail(errc::unsupported,
                "here libffi cannot fill a vector register; use the native back end");
  // On AArch64 the stack is passed word by word, and libffi puts a word on the stack only once the
  // integer registers are full.
  const std::size_t integers =
      plan.stack_size != 0 && !is_x86_64 ? integer_registers : plan.integer_registers;
  for (std::size_t index = 0; index < integers; ++index)
    add(&ffi_type_uint64, place::integer_register, index);
  for (std::size_t index = 0; index < plan.vector_registers; ++index)
    add(is_x86_64 ? &ffi_type_double : &ffi_type_longdouble, place::vector_register, index);
  // libffi loads both registers of a position from one word, so a real takes its integer's place.
  for (const piece& part : plan.arguments) {
    if (!layout.is_microsoft || part.where != place::vector_register) continue;
    call.parameters[part.index] = &ffi_type_double;
    call.places[part.index] = place_of(part);
  }
  const bool has_stack_image = plan.abi == abi_kind::system_v;
  if (has_stack_image && plan.stack_size != 0)
    add(memory_stand_in(call, plan.stack_size), place::stack, 0);
  for (std::size_t offset = 0; !has_stack_image && offset < plan.stack_size; offset += 8)
    add(&ffi_type_uint64, place::stack, offset);

  call.takes_result_address = plan.result_in_memory && !is_x86_64;
  std::uint32_t offset = 0;
  for (std::size_t index = 0; index < layout.result_steps.size(); ++index) {
    const place where = plan.result[index].where;
    const bool is_word =
        where == place::integer_register || (is_x86_64 && where == place::vector_register);
    layout.result_steps[index].place =
        std::exchange(offset, offset + (is_word ? 8 : std::uint32_t{sizeof(long double)}));
  }
  return prepare_cif(layout, result_stand_in(call, plan), 0);
}

MORTISE_COLD result<void> prepare_c_types(call_layout& layout, const ctype& signature,
                                          const declared_arity& arity) {
  const ctype& returns = signature.element();
  libffi_call& call = *(layout.how.libffi = new libffi_call);
  portable_types types{call};
  result<ffi_type*> returned = types.of(returns);
  if (!returned) return about_result(returns, std::move(returned).error());
  std::size_t reals = 0;
  for (const step& next : layout.steps) {
    const ctype& parameter = passed_type(signature.parameters(), arity, next.argument);
    result<ffi_type*> type = types.of(parameter);
    if (type && parameter.is_record() && is_one_real(parameter) && reals >= portable_real_registers)
      type = fail(errc::unsupported, "libffi may misplace a struct of one real after ", reals,
                  " other reals");
    reals += reals_in(parameter);
    if (!type) return about_argument(next.argument, parameter, std::move(type).error());
    call.parameters.push_back(*type);
    call.places.push_back(next.place);
  }
  call.takes_result_address = layout.returns_in_memory;
  return prepare_cif(layout, *returned, arity.is_variadic ? arity.fixed_count : 0);
}

}  // namespace MORTISE_NAMESPACE::detail

#endif
