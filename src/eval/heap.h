// One interpreter's containers, and the collector of their cycles.
//
// The host may keep a container after the runtime is destroyed, so the heap lives until its last
// container is freed.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <vector>

#include <mortise/eval/objects.h>
#include <mortise/value/impl/garbage.h>

namespace MORTISE_NAMESPACE::eval {

class heap {
 public:
  explicit heap(std::uint64_t in_interpreter) noexcept;

  void link(container& made);
  // Any thread may call this.
  void dispose(container& dead) noexcept;
  void watch(object& foreign);

  std::size_t collect();
  std::size_t size() const noexcept { return size_; }
  // Frees every container that the host does not hold. The heap deletes itself once it is empty,
  // which may be at once.
  void close() noexcept;

  const std::uint64_t interpreter_id;

 private:
  static constexpr std::size_t min_threshold = 1000;
  static constexpr std::size_t min_byte_allowance = std::size_t{8} << 20;

  void free(container& dead) noexcept;
  void free_deferred() noexcept;
  void note_growth();
  // The caller gets a new reference to each unreachable object.
  std::vector<ref<object>> find_garbage();

  object all_;  // the head of a circular list of all containers, linked by collector_links
  std::size_t size_ = 0;
  std::size_t threshold_ = min_threshold;
  // The lowest total size of large blocks since the last collection. A collection is scheduled when
  // the total exceeds twice that size by more than `byte_allowance_`.
  std::size_t lowest_bytes_ = SIZE_MAX;
  std::size_t byte_allowance_ = min_byte_allowance;
  bool is_collecting_ = false;
  mortise::detail::watch_list watched_;

  // Guards the members below. After close(), it also guards the list of containers.
  std::mutex mutex_;
  std::vector<container*> deferred_;  // released by threads that were not attached
  std::atomic<bool> is_closed_{false};
};

}  // namespace MORTISE_NAMESPACE::eval
