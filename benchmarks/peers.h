// The same calls through libffi and ffcall, written as their manuals suggest.
#pragma once

#include <avcall.h>
#include <ffi.h>

#include <bit>
#include <type_traits>

#include "benchmarks/callees.h"

template <class... Members>
ffi_type* ffi_struct_of();

template <class T>
ffi_type* ffi_type_of() {
  if constexpr (std::is_void_v<T>) {
    return &ffi_type_void;
  } else if constexpr (std::is_pointer_v<T>) {
    return &ffi_type_pointer;
  } else if constexpr (std::is_floating_point_v<T>) {
    return std::is_same_v<T, float> ? &ffi_type_float : &ffi_type_double;
  } else if constexpr (std::is_integral_v<T>) {
    ffi_type* const by_size[][2] = {{&ffi_type_uint8, &ffi_type_sint8},
                                    {&ffi_type_uint16, &ffi_type_sint16},
                                    {&ffi_type_uint32, &ffi_type_sint32},
                                    {&ffi_type_uint64, &ffi_type_sint64}};
    return by_size[std::countr_zero(sizeof(T))][std::is_signed_v<T>];
  } else if constexpr (std::is_same_v<T, point>) {
    return ffi_struct_of<int, int>();
  } else if constexpr (std::is_same_v<T, pair>) {
    return ffi_struct_of<double, double>();
  } else {
    static_assert(std::is_same_v<T, quad>);
    return ffi_struct_of<long, long, long, long>();
  }
}

template <class... Members>
ffi_type* ffi_struct_of() {
  static ffi_type* members[] = {ffi_type_of<Members>()..., nullptr};
  static ffi_type record{0, 0, FFI_TYPE_STRUCT, members};
  return &record;
}

template <class Result, class... Parameters>
ffi_cif* prepared_cif() {
  static ffi_type* parameters[] = {ffi_type_of<Parameters>()..., nullptr};
  static ffi_cif cif;
  ffi_prep_cif(&cif, FFI_DEFAULT_ABI, sizeof...(Parameters), ffi_type_of<Result>(), parameters);
  return &cif;
}

// `Parameters` include the extra arguments, which follow the first `Fixed`.
template <unsigned Fixed, class Result, class... Parameters>
ffi_cif* prepared_variadic_cif() {
  static ffi_type* parameters[] = {ffi_type_of<Parameters>()...};
  static ffi_cif cif;
  ffi_prep_cif_var(&cif, FFI_DEFAULT_ABI, Fixed, sizeof...(Parameters), ffi_type_of<Result>(),
                   parameters);
  return &cif;
}

template <class T>
void push_with_ffcall(av_alist& list, T argument) {
  if constexpr (std::is_same_v<T, int>) av_int(list, argument);
  if constexpr (std::is_same_v<T, unsigned>) av_uint(list, argument);
  if constexpr (std::is_same_v<T, long>) av_long(list, argument);
  if constexpr (std::is_same_v<T, float>) av_float(list, argument);
  if constexpr (std::is_same_v<T, double>) av_double(list, argument);
  if constexpr (std::is_pointer_v<T>) av_ptr(list, void*, const_cast<int*>(argument));
  if constexpr (std::is_class_v<T>) av_struct(list, T, argument);
}

template <class Result, class... Parameters>
void call_with_ffcall(void* function, [[maybe_unused]] void* result, Parameters... arguments) {
  av_alist list;
  if constexpr (std::is_void_v<Result>) av_start_void(list, function);
  if constexpr (std::is_same_v<Result, int>) av_start_int(list, function, result);
  if constexpr (std::is_same_v<Result, long>) av_start_long(list, function, result);
  if constexpr (std::is_same_v<Result, double>) av_start_double(list, function, result);
  if constexpr (std::is_class_v<Result>)
    av_start_struct(list, function, Result, av_word_splittable_2(double, double), result);
  (push_with_ffcall(list, arguments), ...);
  av_call(list);
}
