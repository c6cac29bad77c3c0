// Frees cycles of pins, such as two structs that point at each other, for a host whose own
// collector cannot see them. It, and all that it watches, must be used by one thread at a time.
#pragma once

#include <cstddef>

#include <mortise/value/datum.h>

namespace MORTISE_NAMESPACE {

class cycle_collector {
 public:
  cycle_collector();
  cycle_collector(const cycle_collector&) = delete;
  // It collects once more.
  ~cycle_collector();

  // For a pointer or cdata that has just been stored through. If that holds pins, it then lives
  // until the first collection after its last use.
  void watch(const datum& changed);

  // Gives the count of objects that it freed.
  std::size_t collect();
  // For after each of the host's own collections. It passes some over if it watches very much.
  void collect_if_due();

 private:
  struct state;
  state* state_;  // owned
};

}  // namespace MORTISE_NAMESPACE
