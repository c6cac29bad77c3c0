// The same calls through libffi and ffcall, written as their manuals suggest.
#pragma once

#include <avcall.h>
#include <ffi.h>

#include <type_traits>

#include "benchmarks/callees.h"

template <class T>
ffi_type* ffi_type_of() {
  static ffi_type* pair_members[] = {&ffi_type_double, &ffi_type_double, nullptr};
  static ffi_type* quad_members[] = {&ffi_type_slong, &ffi_type_slong, &ffi_type_slong,
                                     &ffi_type_slong, nullptr};
  static ffi_type record{0, 0, FFI_TYPE_STRUCT,
                         std::is_same_v<T, pair> ? +pair_members : +quad_members};
  return std::is_void_v<T>             ? &ffi_type_void
         : std::is_same_v<T, int>      ? &ffi_type_sint
         : std::is_same_v<T, unsigned> ? &ffi_type_uint
         : std::is_same_v<T, long>     ? &ffi_type_slong
         : std::is_same_v<T, float>    ? &ffi_type_float
         : std::is_same_v<T, double>   ? &ffi_type_double
         : std::is_pointer_v<T>        ? &ffi_type_pointer
                                       : &record;
}

template <class Result, class... Parameters>
ffi_cif* prepared_cif() {
  static ffi_type* parameters[] = {ffi_type_of<Parameters>()..., nullptr};
  static ffi_cif cif;
  ffi_prep_cif(&cif, FFI_DEFAULT_ABI, sizeof...(Parameters), ffi_type_of<Result>(), parameters);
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
