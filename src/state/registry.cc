// Creating, finding and reference-counting interpreters, and registering their thread states.
#include <algorithm>
#include <cstdio>

#include <mortise/base/impl/errno_guard.h>
#include <mortise/base/impl/failure.h>

#include "src/state/core.h"

namespace MORTISE_NAMESPACE::detail {

result<interpreter_handle> interpreter_handle::create(const host_table& host,
                                                      interpreter_options options) {
  registry& all = registry::instance();
  auto* const made = new interpreter_core{
      host, options.has_own_lock ? std::make_shared<interpreter_lock>() : all.main_lock};
  const std::scoped_lock held{all.mutex};
  made->id = all.next_interpreter_id++;
  made->slot = all.free_slots.empty() ? all.interpreters.size() : all.free_slots.back();
  if (!all.free_slots.empty()) all.free_slots.pop_back();
  all.interpreters.emplace(made->id, made);
  if (all.main == nullptr && !options.has_own_lock) all.main = made;
  return interpreter_handle{*made};
}

result<interpreter_handle> interpreter_handle::main(const host_table& host) {
  registry& all = registry::instance();
  std::unique_lock held{all.mutex};
  if (all.main == nullptr) return fail(errc::not_found, "there is no main interpreter");
  const std::uint64_t id = all.main->id;
  held.unlock();
  return find(host, id);
}

result<interpreter_handle> interpreter_handle::find(const host_table& host, std::uint64_t id) {
  registry& all = registry::instance();
  std::unique_lock held{all.mutex};
  const auto found = all.interpreters.find(id);
  interpreter_core* const core = found != all.interpreters.end() ? found->second : nullptr;
  if (core != nullptr && &core->host != &host)
    return fail(errc::type_mismatch, "interpreter ", id, " belongs to another host");
  if (core == nullptr || !core->retain_if_open())
    return fail(errc::not_found, "no interpreter with the id ", id, " is open");
  held.unlock();
  return interpreter_handle{*core};
}

std::vector<interpreter_handle> interpreter_handle::all(const host_table& host) {
  std::vector<interpreter_core*> open;
  {
    registry& all = registry::instance();
    const std::scoped_lock held{all.mutex};
    for (const auto& [id, core] : all.interpreters) {
      if (&core->host == &host && core->retain_if_open()) open.push_back(core);
    }
  }
  std::ranges::sort(open, std::ranges::greater{}, &interpreter_core::id);
  std::vector<interpreter_handle> handles;
  handles.reserve(open.size());
  for (interpreter_core* core : open) handles.emplace_back(*core);
  return handles;
}

interpreter_handle::interpreter_handle(const interpreter_handle& other) noexcept
    : core_{other.core_} {
  core_->retain();
}

interpreter_handle& interpreter_handle::operator=(const interpreter_handle& other) noexcept {
  interpreter_handle copy{other};
  std::swap(core_, copy.core_);
  return *this;
}

interpreter_handle::~interpreter_handle() { core_->release(); }

std::uint64_t interpreter_handle::id() const noexcept { return core_->id; }

bool interpreter_handle::is_main() const noexcept {
  const std::scoped_lock held{registry::instance().mutex};
  return registry::instance().main == core_;
}

bool interpreter_handle::has_own_lock() const noexcept {
  return core_->lock != registry::instance().main_lock;
}

bool interpreter_handle::is_closed() const noexcept { return core_->is_closing; }

std::vector<std::uint64_t> interpreter_handle::thread_ids() const {
  std::vector<std::uint64_t> ids;
  const std::scoped_lock held{registry::instance().mutex};
  for (const thread_core* next = core_->newest_thread; next != nullptr; next = next->older_)
    ids.push_back(next->id_);
  return ids;
}

bool interpreter_core::retain_if_open() noexcept {
  std::size_t seen = count.load();
  while (seen != 0 && !is_closing) {
    if (count.compare_exchange_weak(seen, seen + 1)) return true;
  }
  return false;
}

void interpreter_core::on_last_release() noexcept {
  const errno_guard guard;
  if (!is_closing) {
    count = 1;
    if (const result<void> closed = close(); !closed) {
      std::fprintf(stderr, "mortise: while closing interpreter %ju: %s\n", std::uintmax_t{id},
                   closed.error().message().c_str());
    }
    return release();
  }
  {
    registry& all = registry::instance();
    const std::scoped_lock held{all.mutex};
    all.interpreters.erase(id);
    all.free_slots.push_back(slot);
  }
  delete this;
}

void interpreter_core::link(thread_core& thread) {
  registry& all = registry::instance();
  const std::scoped_lock held{all.mutex};
  thread.id_ = all.next_thread_id++;
  thread.limit_ = recursion_limit.load();
  thread.older_ = std::exchange(newest_thread, &thread);
  if (thread.older_ != nullptr) thread.older_->newer_ = &thread;
  all.threads.emplace(thread.id_, &thread);
}

void interpreter_core::unlink(thread_core& thread) noexcept {
  static constinit const std::atomic<std::uint32_t> always_due{1};
  registry::instance().threads.erase(thread.id_);
  (thread.newer_ != nullptr ? thread.newer_->older_ : newest_thread) = thread.older_;
  if (thread.older_ != nullptr) thread.older_->newer_ = thread.newer_;
  thread.interpreter_ = nullptr;
  thread.due_ = &always_due;
  mark_frames_returned(thread);
}

result<thread_core&> interpreter_core::find_thread(std::uint64_t thread_id) const {
  const auto& threads = registry::instance().threads;
  const auto found = threads.find(thread_id);
  if (found != threads.end() && found->second->interpreter_ == this) return *found->second;
  return fail(errc::not_found, "interpreter ", id, " has no thread ", thread_id);
}

void interpreter_core::mark_dead(thread_core& thread) {
  unlink(thread);
  thread.owner_ = nullptr;
  wake_importers(thread);
  dead_threads.push_back(&thread);
  has_dead_threads = true;
  lock->due = 1;
}

}  // namespace MORTISE_NAMESPACE::detail
