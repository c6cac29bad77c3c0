// The ways for a job to use a C library, with one interface:
//
//   bind<Signature>(name)             a callable for the function
//   make<T>(type name)                a zeroed object, to pass for a T*
//   load(object)                      the value of such an object
//   field(object, member, name)       one of its fields, for get(object, field) and set(...)
//   text(pointer)                     the characters that a result points to
#pragma once

#include <mortise/call.h>
#include <mortise/cdecl.h>

#include <cstring>
#include <memory>
#include <string_view>
#include <type_traits>

#include "benchmarks/peers.h"

struct c_library {
  c_library(const char* name, const char* header_name)
      : code{mortise::library::open(name).value()},
        header{mortise::declarations::import(header_name).value()} {}

  mortise::library code;
  mortise::declarations header;
};

struct direct_way {
  template <class T>
  struct object {
    operator T*() const { return held.get(); }
    std::unique_ptr<T> held = std::make_unique<T>();
  };

  template <class Signature>
  Signature* bind(const char* name) const {
    return reinterpret_cast<Signature*>(library.code.symbol(name).value());
  }
  template <class T>
  static object<T> make(const char* /*type*/) {
    return {};
  }
  template <class T>
  static T load(const object<T>& from) {
    return *from.held;
  }
  template <class T, class Field>
  static auto field(const object<T>& /*of*/, Field T::* member, const char* /*name*/) {
    return member;
  }
  template <class T, class Field>
  static Field get(const object<T>& from, Field T::* member) {
    return *from.held.*member;
  }
  template <class T, class Field>
  static void set(const object<T>& to, Field T::* member, std::type_identity_t<Field> from) {
    *to.held.*member = from;
  }
  static std::string_view text(const unsigned char* pointer) {
    return reinterpret_cast<const char*>(pointer);
  }

  const c_library& library;
};

// Only the calls go through libffi.
struct ffi_call_way : direct_way {
  template <class Signature>
  auto bind(const char* name) const {
    return through_libffi(direct_way::bind<Signature>(name));
  }

 private:
  template <class Result, class... Parameters>
  static auto through_libffi(Result (*code)(Parameters...)) {
    return [code, cif = prepared_cif<Result, Parameters...>()](Parameters... arguments) {
      void* addresses[] = {static_cast<void*>(&arguments)...};
      std::conditional_t<std::is_integral_v<Result>, ffi_arg, Result> result;
      ffi_call(cif, FFI_FN(code), static_cast<void*>(&result), addresses);
      return static_cast<Result>(result);
    };
  }
};

// Types come from the header. Handles stay values, and objects are cdata.
struct checked_way {
  template <class Signature>
  auto bind(const char* name) const {
    return converting_result(library.code.function(name, library.header.type(name).value()).value(),
                             static_cast<Signature*>(nullptr));
  }
  template <class T>
  mortise::cdata make(const char* type) const {
    return mortise::cdata::make(library.header.type(type).value()).value();
  }
  static mortise::value load(const mortise::cdata& from) { return from.load().value(); }
  template <class Field, class Part>
  struct typed_part {
    Part part;
  };
  template <class T, class Field>
  static auto field(const mortise::cdata& of, Field T::* /*member*/, const char* name) {
    return typed_part<Field, mortise::field_handle>{
        mortise::field_handle::resolve(of.type(), name).value()};
  }
  template <class Field, class Part>
  static Field get(const mortise::cdata& from, const typed_part<Field, Part>& field) {
    return from.get<Field>(field.part).value();
  }
  template <class Field, class Part>
  static void set(const mortise::cdata& to, const typed_part<Field, Part>& field,
                  std::type_identity_t<Field> from) {
    to.set(field.part, from).value();
  }
  static std::string_view text(const mortise::value& pointer) {
    return direct_way::text(pointer.as<const unsigned char*>().value());
  }

  const c_library& library;

 private:
  template <class Result, class... Parameters>
  static auto converting_result(const mortise::function& function,
                                Result (* /*signature*/)(Parameters...)) {
    return [function](const auto&... arguments) {
      if constexpr (std::is_pointer_v<Result>) {
        return function(arguments...).value();
      } else {
        return function(arguments...).value().template as<Result>().value();
      }
    };
  }
};

// Looks each field up by its name, at every use.
struct checked_by_name_way : checked_way {
  template <class T, class Field>
  static auto field(const mortise::cdata& /*of*/, Field T::* /*member*/, const char* name) {
    return typed_part<Field, std::string_view>{name};
  }
};
