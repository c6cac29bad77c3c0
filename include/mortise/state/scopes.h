// Scopes in which a thread holds an interpreter's lock, or releases it. They can nest, and they
// preserve errno.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include <mortise/base/stack.h>
#include <mortise/base/thread.h>

namespace MORTISE_NAMESPACE {
namespace detail {

class thread_core;

class attach_scope {
 public:
  struct place {
    thread_core* thread;
    std::size_t level;  // the index in the OS thread's stack of scopes
  };

  attach_scope(place entered, std::uint64_t thread_id) noexcept
      : thread_{entered.thread}, thread_id_{thread_id}, level_{entered.level} {}
  attach_scope(attach_scope&& other) noexcept
      : thread_{std::exchange(other.thread_, nullptr)},
        thread_id_{other.thread_id_},
        level_{other.level_} {}
  attach_scope& operator=(attach_scope&&) = delete;
  MORTISE_IN_CALLERS_FRAME ~attach_scope() {
    if (thread_ != nullptr) end(thread_id_, level_, stack_position());
  }

  thread_core& thread() const noexcept { return *thread_; }

 private:
  // Takes the thread state's id and not a pointer, because a static scope ends after its thread
  // state has been destroyed. First ends any frames that a longjmp abandoned beneath the stack
  // position `position`.
  static void end(std::uint64_t thread_id, std::size_t level, std::uintptr_t position) noexcept;

  thread_core* thread_;
  std::uint64_t thread_id_;
  std::size_t level_;
};

}  // namespace detail

// Releases the interpreter's lock, so that other threads can run while this thread blocks. It is
// harmless on a thread that is not attached. If the interpreter closes meanwhile, the destructor
// still retakes the lock, and the next checkpoint fails.
class [[nodiscard]] detached {
 public:
  detached() noexcept;
  detached(const detached&) = delete;
  detached& operator=(const detached&) = delete;
  ~detached();

 private:
  attachment* left_;
};

}  // namespace MORTISE_NAMESPACE
