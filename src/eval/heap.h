// One interpreter's containers, and the collector of their cycles.
//
// It outlives the runtime until its last container has gone, since the host may keep a result.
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
  // From any thread.
  void dispose(container& dead) noexcept;
  void watch(object& foreign);

  std::size_t collect();
  std::size_t size() const noexcept { return size_; }
  // Frees all that the host does not hold, and this too unless it holds any.
  void close() noexcept;

  const std::uint64_t interpreter_id;

 private:
  static constexpr std::size_t least_threshold = 1000;
  static constexpr std::size_t least_byte_allowance = std::size_t{8} << 20;

  void free(container& dead) noexcept;
  void free_deferred() noexcept;
  void note_growth();
  // Each has a count for the caller.
  std::vector<ref<object>> find_garbage();

  object all_;  // the head of a ring, through collector_links
  std::size_t size_ = 0;
  std::size_t threshold_ = least_threshold;
  // The least that large blocks have held since the last collection, and how far they may grow.
  std::size_t least_bytes_ = SIZE_MAX;
  std::size_t byte_allowance_ = least_byte_allowance;
  bool is_collecting_ = false;
  mortise::detail::watch_list watched_;

  std::mutex mutex_;                  // guards these; once closed, the ring too
  std::vector<container*> deferred_;  // dropped by threads without the lock
  std::atomic<bool> is_closed_{false};
};

}  // namespace MORTISE_NAMESPACE::eval
