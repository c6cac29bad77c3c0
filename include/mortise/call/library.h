// A shared library, opened at run time.
//
// By default a library stays loaded until the process ends, since pointers that it returned and
// threads that it started can outlive any handle. Any thread may use a library.
#pragma once

#include <string>
#include <string_view>
#include <utility>

#include <mortise/call/folded_function.h>
#include <mortise/call/function.h>
#include <mortise/call/typed_function.h>

namespace MORTISE_NAMESPACE {
namespace detail {
class library_symbol;
struct library_access;
}  // namespace detail
template <host Host>
class folded_table;

struct library_options {
  // Unloads the library when the last handle, function or variable from it is destroyed. By then
  // the program must have finished with every pointer into the library, and with the library's
  // threads.
  bool can_unload = false;
  // As RTLD_GLOBAL: libraries that are opened later, and open() with no name, see its symbols.
  bool is_global = false;
  // As RTLD_DEEPBIND: the library prefers its own symbols to the program's symbols of the same
  // name. Opening fails if the library has already been loaded without this.
  bool binds_deeply = false;
};

// Wherever a symbol is named, "name@VERSION" asks for one version of it.
class library {
 public:
  // A short name ("z"), a file name ("libz.so.1") or a path (anything with a slash).
  static result<library> open(std::string_view name, const library_options& options = {});
  // The running program, with the libraries that it was linked to and any opened with RTLD_GLOBAL.
  static result<library> open();
  // A library that the program has opened itself, with dlopen() or LoadLibrary(). The program still
  // owns `handle`, and may close it: the library object opens a handle of its own.
  static result<library> adopt(void* handle, const library_options& options = {});

  // The file that was opened.
  const std::string& path() const noexcept;

  // The address is valid as long as the library stays open.
  result<void*> symbol(std::string_view name) const;

  // A function that takes C++ arguments, which the compiler checks.
  template <class Signature>
  result<typed_function<Signature>> function(std::string_view name) const {
    result<void*> code = find_code(name);
    if (!code) return std::move(code).error();
    return typed_function<Signature>{*code, detail::named_code(name, opened_)};
  }

  // A function that takes a host's values, and checks each argument at run time. With its type from
  // an imported header, the name may also be that of an inline function or a macro.
  template <host Host = builtin_host>
  result<basic_function<Host>> function(std::string_view name, const ctype& signature,
                                        backend wanted = backend::automatic) const {
    result<ref<detail::binding>> bound = bind(name, signature, wanted);
    if (!bound) return std::move(bound).error();
    return basic_function<Host>{*std::move(bound)};
  }

  // A function that takes a host's values, with each argument's checks folded at compile time.
  template <class Signature, host Host = builtin_host>
  result<folded_function<Signature, Host>> folded(std::string_view name) const {
    result<ref<detail::binding>> bound =
        bind(name, type_of<std::remove_pointer_t<Signature>>(), backend::automatic);
    if (!bound) return std::move(bound).error();
    return folded_function<Signature, Host>{*std::move(bound)};
  }

  // A view of a global variable, not a copy. A variable in read-only memory refuses stores. A
  // thread-local variable is the calling thread's. When that thread exits, the view keeps the last
  // value.
  template <host Host = builtin_host>
  result<basic_cdata<Host>> variable(std::string_view name, const ctype& type) const {
    result<ref<detail::data_object>> found = find_variable(name, type);
    if (!found) return std::move(found).error();
    return basic_cdata<Host>{*std::move(found)};
  }

  // A pointer to a global variable. For an array of unknown length, a pointer to its first element.
  template <host Host = builtin_host>
  result<basic_cpointer<Host>> address_of(std::string_view name, const ctype& type) const {
    return basic_cpointer<Host>::wrap(find_pointer(name, type));
  }

  // Cancels `can_unload`.
  void keep_open() const;
  // As RTLD_GLOBAL: makes the library's symbols visible to the running program, and to libraries
  // that are opened later.
  void make_global() const;

 private:
  friend class detail::library_symbol;
  friend struct detail::library_access;
  template <host Host>
  friend class folded_table;

  explicit library(ref<object> opened) noexcept : opened_{std::move(opened)} {}

  library with(const library_options& options) &&;

  // These five are defined in impl/library_lookup.ipp. `soname` may be null.
  result<void> check_soname(const char* soname) const;
  result<void*> find_code(std::string_view name) const;
  result<ref<detail::binding>> bind(std::string_view name, const ctype& signature,
                                    backend wanted) const;
  result<ref<detail::data_object>> find_variable(std::string_view name, const ctype& type) const;
  result<detail::pointer_target> find_pointer(std::string_view name, const ctype& type) const;

  ref<object> opened_;
};

}  // namespace MORTISE_NAMESPACE
