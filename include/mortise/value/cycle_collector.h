// Frees cycles of pins, such as two structs that point at each other, for a host whose own
// collector cannot see such cycles. Only one thread at a time may use a cycle_collector and the
// objects that it watches.
#pragma once

#include <cstddef>

#include <mortise/value/datum.h>

namespace MORTISE_NAMESPACE {

class cycle_collector {
 public:
  cycle_collector();
  cycle_collector(const cycle_collector&) = delete;
  // Runs a final collection.
  ~cycle_collector();

  // Call this after storing into a cdata, or through a pointer. If the changed data holds pins, the
  // collector keeps the data alive until the first collection after its last use.
  void watch(const datum& changed);

  bool is_watching(object& candidate) const;

  // Returns the number of objects freed.
  std::size_t collect();
  // Call this after each of the host's own collections. When the watched objects hold very many
  // pins, only some of the calls collect.
  void collect_if_due();

 private:
  struct state;
  state* state_;  // owned
};

}  // namespace MORTISE_NAMESPACE
