// For a host whose collector must be told of each reference exactly once, as CPython's must.
#pragma once

#include <span>
#include <vector>

#include <mortise/value/object.h>

namespace MORTISE_NAMESPACE {

// Whether a running call has the object as an argument, which no reference count shows.
bool is_in_use_by_call(const object& held) noexcept;

// Follows a reference to `first`. Calls `owned` on each object that lives only through the
// reference, and `shared` for each reference from there to any other object, which may be `first`
// itself unless `counts_as_owned`. Neither visitor may release an object.
void visit_owned(object& first, bool counts_as_owned, object_visitor owned, object_visitor shared,
                 void* state);

template <class Owned, class Shared>
void visit_owned(object& first, bool counts_as_owned, Owned owned, Shared shared) {
  using visitors = std::pair<Owned&, Shared&>;
  visitors both{owned, shared};
  visit_owned(
      first, counts_as_owned,
      [](object& held, void* state) { static_cast<visitors*>(state)->first(held); },
      [](object& held, void* state) { static_cast<visitors*>(state)->second(held); }, &both);
}

// Runs the finalisers of the objects that visit_owned() counts as owned.
void finalise_owned(object& first, bool counts_as_owned);

// The shared objects that these references lead to, at any depth, if they hold references or are a
// host's pins.
std::vector<object*> shared_objects_under(std::span<object* const> references,
                                          bool (*is_pin)(object& candidate));

}  // namespace MORTISE_NAMESPACE
