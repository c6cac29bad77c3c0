// For a host whose collector must be told of each reference exactly once, as CPython's must.
#pragma once

#include <mortise/value/object.h>

namespace MORTISE_NAMESPACE {

// Whether one reference is all that keeps the object alive.
bool has_one_owner(const object& held) noexcept;

// Calls `owned` on `first`, and on each object that lives only because `first` does. Calls `shared`
// for each reference from those to any other object. Neither visitor may release an object.
void visit_owned(object& first, object_visitor owned, object_visitor shared, void* state);

template <class Owned, class Shared>
void visit_owned(object& first, Owned owned, Shared shared) {
  using visitors = std::pair<Owned&, Shared&>;
  visitors both{owned, shared};
  visit_owned(
      first, [](object& held, void* state) { static_cast<visitors*>(state)->first(held); },
      [](object& held, void* state) { static_cast<visitors*>(state)->second(held); }, &both);
}

// Whether a running call has the object as an argument, which no reference count shows.
bool is_in_use_by_call(const object& held) noexcept;

}  // namespace MORTISE_NAMESPACE
