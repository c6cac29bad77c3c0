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
  using disposal = std::pair<void (*)(void* handler) noexcept, void*>;

  // Returns a zero item if the queue is empty.
  template <class Item>
  Item take_first(std::deque<Item>& queue) {
    const std::scoped_lock held{mutex};
    if (queue.empty()) return {};
    const Item first = queue.front();
    queue.pop_front();
    return first;
  }
  void finish(posted& post, result<void> outcome) {
    const std::scoped_lock held{mutex};
    post.outcome = std::move(outcome);
    post.is_done = true;
    post.finished.notify_one();
  }

  // A signal that finds no free place merges with those that are waiting.
  std::atomic<deferred_call> run_signal{nullptr};
  std::atomic<void*> signals[16]{};

  std::mutex mutex;  // guards the rest
  std::deque<posted*> posts;
  std::deque<disposal> disposals;
  std::vector<int> dropped;
};

auto single_thread_attachment::make_queues() -> queues* { return new queues; }

void single_thread_attachment::destroy_queues(queues* dead) noexcept { delete dead; }

error single_thread_attachment::refusal() const {
  if (is_closed()) return {errc::closed, "the virtual machine has closed"};
  return {errc::not_attached,
          "this virtual machine can be called back only on its own thread, while it is calling C"};
}

bool single_thread_attachment::queue_signal(deferred_call run, void* argument) noexcept {
  if (is_closed()) return false;
  queues_->run_signal = run;
  for (std::atomic<void*>& place : queues_->signals) {
    if (void* none = nullptr; place.compare_exchange_strong(none, argument)) break;
  }
  has_signals_ = true;
  return true;
}

result<void> single_thread_attachment::run_signal_handlers() {
  if (!has_signals_.exchange(false)) return {};
  // Inside another callback too, each handler enters afresh.
  attachment* const before = exchange_attachment(nullptr);
  void* const outer = waiting_.exchange(detail::thread_identity());
  result<void> first;
  for (std::atomic<void*>& place : queues_->signals) {
    void* const argument = place.exchange(nullptr);
    result<void> done = argument != nullptr ? queues_->run_signal.load()(argument) : result<void>{};
    if (first) first = std::move(done);
  }
  waiting_ = outer;
  exchange_attachment(before);
  return first;
}

MORTISE_DETAIL_ANY_TARGET void single_thread_attachment::queue_disposal(
    void (*destroy)(void* handler) noexcept, void* handler) noexcept {
  const detail::errno_guard guard;
  std::unique_lock held{queues_->mutex};
  if (is_closed()) {
    held.unlock();
    return destroy(handler);
  }
  queues_->disposals.emplace_back(destroy, handler);
  if (is_visitor()) on_post();
}

MORTISE_DETAIL_ANY_TARGET void single_thread_attachment::run_disposals() {
  attachment* const before = exchange_attachment(is_closed() ? nullptr : this);
  for (queues::disposal next; (next = queues_->take_first(queues_->disposals)).first != nullptr;)
    next.first(next.second);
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
  while (queues::posted* const next = queues_->take_first(queues_->posts)) {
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
  while (queues::posted* const next = queues_->take_first(queues_->posts))
    queues_->finish(*next, refusal());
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
