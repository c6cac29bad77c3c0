// What a language adds to the loop's values: methods, and meanings for C data and its own objects.
//
// The loop asks only where its own rules end. As they stand here, the members try the object's
// type, and then give the usual errors.
#pragma once

#include <string_view>

#include <mortise/eval/operations.h>

namespace MORTISE_NAMESPACE::eval {

class MORTISE_DETAIL_ANY_SUBCLASS dialect {
 public:
  // A callable that takes `of` first, or null. It is asked once for each type, and must never go.
  virtual const value* find_method(const value& of, std::string_view name) const;

  // A null `item` deletes.
  virtual result<value> get_attribute(runtime& in, const value& of, std::string_view name) const;
  virtual result<void> set_attribute(runtime& in, const value& of, std::string_view name,
                                     const value* item) const;
  virtual result<value> get_item(runtime& in, const value& from, const value& key) const;
  virtual result<void> set_item(runtime& in, const value& into, const value& key,
                                const value* item) const;

  virtual result<value> binary(runtime& in, binary_operator op, const value& a, const value& b,
                               bool is_in_place) const;
  virtual result<value> iterate(runtime& in, const value& over) const;
  // By default, it iterates.
  virtual result<bool> contains(runtime& in, const value& whole, const value& part) const;
  virtual result<value> call(runtime& in, const value& callee,
                             const call_arguments& arguments) const;
  // For a name that is neither a global nor a builtin.
  virtual error unknown_name(std::string_view name) const;

 protected:
  ~dialect() = default;
};

MORTISE_COLD error missing_attribute(const value& of, std::string_view name);

}  // namespace MORTISE_NAMESPACE::eval
