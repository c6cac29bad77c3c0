// See deferred_work.h.
#pragma once

#include <mortise/ffi/deferred_work.h>

#include <mortise/base/impl/errno_guard.h>

namespace MORTISE_NAMESPACE {

struct deferred_work::due {
  disposal destroy;
  void* subject;
  due* next;
};

void deferred_work::add_signal(attachment::deferred_call run, void* argument) noexcept {
  run_signal_ = run;
  for (std::atomic<void*>& place : signals_) {
    if (void* none = nullptr; place.compare_exchange_strong(none, argument)) break;
  }
  has_signals_ = true;
}

void deferred_work::add_disposal(disposal destroy, void* subject) noexcept {
  const detail::errno_guard guard;
  // NOLINTNEXTLINE(bugprone-unhandled-exception-at-new): a destructor has no way to report it.
  auto* const made = new due{destroy, subject, added_};
  while (!added_.compare_exchange_weak(made->next, made)) {
  }
}

result<void> deferred_work::run_signal_handlers() {
  if (!has_signals_.exchange(false)) return {};
  // Inside another callback too, each handler enters afresh.
  attachment* const before = exchange_attachment(nullptr);
  result<void> first;
  for (std::atomic<void*>& place : signals_) {
    void* const argument = place.exchange(nullptr);
    result<void> done = argument != nullptr ? run_signal_.load()(argument) : result<void>{};
    if (first) first = std::move(done);
  }
  exchange_attachment(before);
  return first;
}

// A disposal may run this function again.
MORTISE_DETAIL_ANY_TARGET void deferred_work::run_disposals() {
  while (taken_ != nullptr || has_disposals()) {
    for (due* added = taken_ == nullptr ? added_.exchange(nullptr) : nullptr; added != nullptr;) {
      due* const older = std::exchange(added->next, taken_);
      taken_ = std::exchange(added, older);
    }
    const due first = *taken_;
    delete std::exchange(taken_, first.next);
    first.destroy(first.subject);
  }
}

}  // namespace MORTISE_NAMESPACE
