// What a language adds to the loop's values: methods, and operations on C data and on the
// language's own objects.
//
// The loop calls the dialect only for cases that its built-in rules do not cover. The default
// implementations try the object's `object_type`, and otherwise return Python's usual errors.
#pragma once

#include <string_view>

#include <mortise/eval/operations.h>
#include <mortise/types/field_cache.h>

namespace MORTISE_NAMESPACE::eval {

class MORTISE_DETAIL_ANY_SUBCLASS dialect {
 public:
  // Returns a callable that takes `of` as its first argument, or null. The loop caches the pointer
  // for the type of `of`, so the callable must never be destroyed.
  virtual const value* find_method(const value& of, std::string_view name) const;

  // In set_attribute() and set_item(), a null `item` means deletion.
  virtual result<value> get_attribute(runtime& in, const value& of, std::string_view name) const;
  virtual result<void> set_attribute(runtime& in, const value& of, std::string_view name,
                                     const value* item) const;
  // The loop asks these two about a C value, and keeps a cache for each name in its code. By
  // default they call the two above.
  virtual result<value> get_field(runtime& in, const value& of, std::string_view name,
                                  field_cache& cache) const;
  virtual result<void> set_field(runtime& in, const value& of, std::string_view name,
                                 field_cache& cache, const value& item) const;
  virtual result<value> get_item(runtime& in, const value& from, const value& key) const;
  virtual result<void> set_item(runtime& in, const value& into, const value& key,
                                const value* item) const;

  virtual result<value> binary(runtime& in, binary_operator op, const value& a, const value& b,
                               bool is_in_place) const;
  virtual result<value> iterate(runtime& in, const value& over) const;
  // The default implementation searches by iterating over `whole`.
  virtual result<bool> contains(runtime& in, const value& whole, const value& part) const;
  virtual result<value> call(runtime& in, const value& callee,
                             const call_arguments& arguments) const;
  // The error for a name that is neither a global nor a builtin.
  virtual error unknown_name(std::string_view name) const;

 protected:
  ~dialect() = default;
};

MORTISE_COLD error missing_attribute(const value& of, std::string_view name);

}  // namespace MORTISE_NAMESPACE::eval
