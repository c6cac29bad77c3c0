// Which threads are running which callbacks. See callback_slot.h for the protocol.
#include <algorithm>
#include <mutex>
#include <vector>

#include "src/base/kept_errno.h"
#include "src/base/process.h"
#include "src/call/callback_shape.h"

namespace mortise::detail {
namespace {

class registry {
 public:
  // Never destroyed: C may call back while the process exits.
  static registry& instance() {
    static registry& only = *new registry;
    return only;
  }

  // Without it, running threads must order memory themselves, and the quick way stays closed.
  const bool has_membarrier = can_order_all_threads();

  callback_thread* add_thread() {
    const std::scoped_lock held{lock_};
    return threads_.emplace_back(new callback_thread);
  }
  void remove_thread(callback_thread* lists) {
    {
      const std::scoped_lock held{lock_};
      std::erase(threads_, lists);
    }
    delete lists;
    collect(nullptr);
  }

  bool is_running(const callback_slot& slot) {
    const std::scoped_lock held{lock_};
    return mark_runners(slot);
  }

  // Frees each released body that no thread runs.
  void collect(callback_body* released) {
    const kept_errno guard;
    std::vector<callback_body*> idle;
    {
      const std::scoped_lock held{lock_};
      if (released != nullptr) retired_.push_back(released);
      // A thread that leaves before it sees its mark is found gone by the second pass.
      for (int pass = 0; pass < 2 && !retired_.empty() && order_memory(); ++pass) {
        std::erase_if(retired_, [&](callback_body* body) {
          const bool is_idle = !mark_runners(*body->slot);
          if (is_idle) idle.push_back(body);
          return is_idle;
        });
      }
    }
    for (callback_body* body : idle) free_body(*body);
  }

 private:
  registry() {
    static constexpr fork_handlers handlers{
        [] { instance().lock_.lock(); }, [] { instance().lock_.unlock(); },
        [] {
          // The other threads' callbacks will never return.
          for (callback_thread* lists : instance().threads_) {
            if (pthread_equal(lists->owner, pthread_self()) == 0) lists->depth = 0;
          }
          instance().lock_.unlock();
        }};
    handle_forks(fork_stage::callback_threads, handlers);
  }

  bool order_memory() const {
    std::atomic_thread_fence(std::memory_order_seq_cst);
    const bool is_alone =
        threads_.empty() || (threads_.size() == 1 && threads_[0] == this_thread.callbacks);
    return is_alone || !has_membarrier || order_all_threads();
  }

  // Tells each thread that runs the slot to collect when it leaves.
  bool mark_runners(const callback_slot& slot) const {
    bool found = false;
    for (callback_thread* lists : threads_) {
      const std::size_t depth = lists->depth.load(std::memory_order_acquire);
      const auto is_it = [&slot](const auto& running) {
        return running.load(std::memory_order_relaxed) == &slot;
      };
      if (depth <= callback_thread::listed &&
          std::none_of(lists->running, lists->running + depth, is_it))
        continue;
      lists->must_collect.store(true, std::memory_order_relaxed);
      found = true;
    }
    return found;
  }

  std::mutex lock_;
  std::vector<callback_thread*> threads_;
  std::vector<callback_body*> retired_;
};

constinit thread_local bool has_exited = false;

struct thread_member {
  callback_thread* const lists = registry::instance().add_thread();
  ~thread_member() {
    has_exited = true;
    this_thread.callbacks = nullptr;
    // exit() inside a callback gets here with frames that still name these lists, and never return.
    registry::instance().remove_thread(lists);
  }
};

}  // namespace

void callback_thread::collect() noexcept {
  must_collect.store(false, std::memory_order_relaxed);
  registry::instance().collect(nullptr);
}

void retire(callback_body& body) {
  body.slot->body.store(nullptr, std::memory_order_release);
  registry::instance().collect(&body);
}

bool is_running_anywhere(const callback_slot& slot) {
  return registry::instance().is_running(slot);
}

running_callback::running_callback(const callback_slot& slot) : lists_{this_thread.callbacks} {
  if (lists_ != nullptr) [[likely]] {
    body_ = lists_->push(slot);
    return;
  }
  measure_stack();
  // A call can come after this thread's own objects are gone, as from an atexit handler.
  is_temporary_ = has_exited;
  if (is_temporary_) {
    lists_ = registry::instance().add_thread();
  } else {
    thread_local const thread_member member;
    lists_ = member.lists;
    if (registry::instance().has_membarrier) this_thread.callbacks = lists_;
  }
  lists_->push(slot);
  std::atomic_thread_fence(std::memory_order_seq_cst);
  body_ = slot.body.load(std::memory_order_acquire);
}

running_callback::~running_callback() {
  lists_->pop();
  if (is_temporary_) registry::instance().remove_thread(lists_);
}

}  // namespace mortise::detail
