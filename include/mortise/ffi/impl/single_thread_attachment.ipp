// The queues of a VM that has one thread.
#pragma once

#include <mortise/ffi/single_thread_attachment.h>

#include <cerrno>
#include <condition_variable>
#include <deque>
#include <mutex>

#include <mortise/base/impl/errno_guard.h>
#include <mortise/base/impl/failure.h>

namespace MORTISE_NAMESPACE {

struct single_thread_attachment::queues {
  // On the stack of the thread that waits for it.
  struct posted {
    result<void> (*run)(void* work);
    void* work;
    int errno_number = errno;
    result<void> outcome{};
    bool is_done = false;
    std::condition_variable finished{};
  };

  // Returns null if there is none.
  posted* take_post() {
    const std::scoped_lock held{mutex};
    if (posts.empty()) return nullptr;
    posted* const first = posts.front();
    posts.pop_front();
    return first;
  }
  void finish(posted& post, result<void> outcome) {
    const std::scoped_lock held{mutex};
    post.outcome = std::move(outcome);
    post.is_done = true;
    post.finished.notify_one();
  }

  std::mutex mutex;  // guards the rest
  std::deque<posted*> posts;
  std::vector<int> dropped;
};

auto single_thread_attachment::make_queues() -> queues* { return new queues; }

void single_thread_attachment::destroy_queues(queues* dead) noexcept { delete dead; }

error single_thread_attachment::refusal() const {
  if (is_closed()) return {errc::closed, "the virtual machine has closed"};
  return {errc::not_attached,
          "this virtual machine can be called back only on its own thread, while it is calling C"};
}

result<void> single_thread_attachment::run_signal_handlers() {
  void* const outer = waiting_.exchange(detail::thread_identity());
  result<void> done = deferred_.run_signal_handlers();
  waiting_ = outer;
  return done;
}

MORTISE_DETAIL_ANY_TARGET void single_thread_attachment::queue_disposal(
    void (*destroy)(void* handler) noexcept, void* handler) noexcept {
  const detail::errno_guard guard;
  std::unique_lock held{queues_->mutex};
  if (is_closed()) {
    held.unlock();
    return destroy(handler);
  }
  deferred_.add_disposal(destroy, handler);
  if (is_visitor()) on_post();
}

MORTISE_DETAIL_ANY_TARGET void single_thread_attachment::run_disposals() {
  attachment* const before = exchange_attachment(is_closed() ? nullptr : this);
  deferred_.run_disposals();
  exchange_attachment(before);
}

result<void> single_thread_attachment::post(result<void> (*run)(void* work), void* work) {
  queues::posted own{run, work};
  std::unique_lock held{queues_->mutex};
  if (is_closed()) return refusal();
  queues_->posts.push_back(&own);
  on_post();
  own.finished.wait(held, [&own] { return own.is_done; });
  errno = own.errno_number;
  return std::move(own.outcome);
}

MORTISE_DETAIL_ANY_TARGET void single_thread_attachment::run_posted() {
  while (queues::posted* const next = queues_->take_post()) {
    errno = next->errno_number;
    result<void> outcome = next->run(next->work);
    next->errno_number = errno;
    queues_->finish(*next, std::move(outcome));
  }
  run_disposals();
}

void single_thread_attachment::close() noexcept {
  {
    const std::scoped_lock held{queues_->mutex};
    is_closed_ = true;
  }
  while (queues::posted* const next = queues_->take_post()) queues_->finish(*next, refusal());
  run_disposals();
}

void single_thread_attachment::drop(int number) noexcept {
  {
    const detail::errno_guard guard;
    const std::scoped_lock held{queues_->mutex};
    if (!is_closed()) queues_->dropped.push_back(number);
  }
  release();
}

std::vector<int> single_thread_attachment::take_dropped() {
  const std::scoped_lock held{queues_->mutex};
  return std::exchange(queues_->dropped, {});
}

}  // namespace MORTISE_NAMESPACE
