// A thread's recursion, frames, hooks and counters.
#include <algorithm>
#include <climits>

#include <mortise/base/impl/failure.h>

#include "src/state/core.h"
#include "src/state/name_table.h"

namespace MORTISE_NAMESPACE {
namespace detail {
namespace {

constexpr object_operations record_operations{"frame", &delete_object<frame_record>, nullptr,
                                              nullptr};

}  // namespace

bool thread_core::is_current() const noexcept { return current_thread_or_null() == this; }

result<void> thread_core::require_current() const {
  if (is_current()) return {};
  return fail(errc::not_attached, "thread state ", id_, " is not the calling thread's current one");
}

result<interpreter_handle> thread_core::owner() const {
  MORTISE_TRY(require_current());
  interpreter_->retain();
  return interpreter_handle{*interpreter_};
}

result<ref<object>> thread_core::dictionary_table() {
  MORTISE_TRY(require_current());
  if (!dictionary_) dictionary_ = make_table(interpreter_id_);
  return dictionary_;
}

// The first recursion error grants `recursion_headroom` extra levels. Unwinding well below the
// depth of that error withdraws them.
result<void> thread_core::enter_near_limit() {
  const std::size_t limit = limit_.load(std::memory_order_relaxed);
  const bool has_headroom = recovery_depth_ != 0;
  const bool is_too_deep = depth_ >= limit + (has_headroom ? recursion_headroom : 0);
  if (!is_too_deep &&
      !stack_is_below(stack_end_, has_headroom ? this_thread().stack_reserve : stack_margin_)) {
    ++depth_;
    return {};
  }
  if (!has_headroom)
    recovery_depth_ = std::max<std::size_t>(depth_ - std::min(depth_ / 4, recursion_headroom), 1);
  if (is_too_deep)
    return fail(errc::recursion, "maximum recursion depth exceeded; the limit is ", limit);
  return fail(errc::recursion, "the recursion has used up the thread's stack, at a depth of ",
              depth_);
}

std::size_t interpreter_handle::recursion_limit() const noexcept { return core_->recursion_limit; }

result<void> interpreter_handle::set_recursion_limit(std::size_t limit) const {
  const thread_core* const caller = current_thread_or_null();
  const std::size_t depth = caller != nullptr && caller->interpreter_ == core_ ? caller->depth_ : 0;
  if (limit <= depth || limit > INT_MAX) {
    return fail(errc::out_of_range, "a recursion limit must be above the current depth of ", depth,
                ", and at most ", INT_MAX);
  }
  const std::scoped_lock held{registry::instance().mutex};
  core_->recursion_limit = limit;
  for (thread_core* next = core_->newest_thread; next != nullptr; next = next->older_)
    next->limit_ = limit;
  return {};
}

frame_record::frame_record(frame& of, std::uint64_t in_interpreter)
    : object{record_operations},
      name{of.code->name},
      file{of.code->file},
      interpreter_id{in_interpreter},
      line{of.current_line()},
      running{&of} {}

frame_ref thread_core::top_frame() { return is_current() ? hand_out_frames() : frame_ref{}; }

frame_ref thread_core::hand_out_frames() {
  ref<frame_record> first;
  ref<frame_record>* link = &first;
  for (frame* next = top_; next != handed_out_frame_; next = next->back_) {
    *link = ref<frame_record>::adopt(new frame_record{*next, interpreter_id_});
    link = &(*link)->back;
  }
  *link = std::move(top_record_);
  top_record_ = std::move(first);
  handed_out_frame_ = top_;
  return frame_ref{top_record_};
}

void thread_core::remove_frame(frame& popped) noexcept {
  frame** link = &top_;
  ref<frame_record>* record = nullptr;  // the record of the frame `*link`, if it has one
  for (;; link = &(*link)->back_) {
    if (*link == nullptr) return;  // restore_frames() has already forgotten the frame.
    if (record != nullptr) record = &(*record)->back;
    if (*link == handed_out_frame_) record = &top_record_;
    if (*link == &popped) break;
  }
  if (record != nullptr) {
    (*record)->line = popped.current_line();
    (*record)->running = nullptr;
    *record = (*record)->back;
  }
  if (&popped == handed_out_frame_) handed_out_frame_ = popped.back_;
  *link = popped.back_;
  decrease_depth();
}

// Must not dereference any frame: the same longjmp may have abandoned `saved.top` too, and its
// memory may have been overwritten.
bool thread_core::restore_frames(const attachment::frame_position& saved) noexcept {
  if (stack_levels_ <= saved.extra) return false;
  top_ = static_cast<frame*>(saved.top);
  depth_ = saved.depth;
  stack_levels_ = saved.extra;
  if (depth_ < recovery_depth_) recovery_depth_ = 0;
  // If a frame has a record, so does every older frame. So if the new top frame has no record, none
  // of the abandoned frames has one.
  const frame_record* kept = top_record_.get();
  while (kept != nullptr && kept->running != top_) kept = kept->back.get();
  if (kept == nullptr && top_ != nullptr) return true;
  for (handed_out_frame_ = top_; top_record_.get() != kept; top_record_ = top_record_->back)
    top_record_->running = nullptr;
  return true;
}

result<frame_ref> interpreter_handle::top_frame(std::uint64_t thread_id) const {
  MORTISE_TRY(attached_to(core_->id));
  const std::scoped_lock held{registry::instance().mutex};
  MORTISE_TRY_LET(thread, core_->find_thread(thread_id));
  return thread.hand_out_frames();
}

hook thread_core::install_hook(hook_kind kind, hook installed) noexcept {
  std::swap(hooks_[static_cast<std::size_t>(kind)], installed);
  has_hooks_ = hooks_[0].function != nullptr || hooks_[1].function != nullptr;
  return installed;
}

result<void> thread_core::set_hook(hook_kind kind, hook installed) {
  MORTISE_TRY(require_current());
  install_hook(kind, std::move(installed));
  return {};
}

result<void> interpreter_handle::set_all_hooks(hook_kind kind, const hook& installed) const {
  MORTISE_TRY(attached_to(core_->id));
  std::vector<hook> replaced{
      std::exchange(core_->hooks[static_cast<std::size_t>(kind)], installed)};
  const std::scoped_lock held{registry::instance().mutex};
  for (thread_core* next = core_->newest_thread; next != nullptr; next = next->older_)
    replaced.push_back(next->install_hook(kind, installed));
  return {};
}

bool thread_core::hook_wants(hook_kind kind, trace_event event) const noexcept {
  if (hooks_[static_cast<std::size_t>(kind)].function == nullptr) return false;
  const bool is_trace = kind == hook_kind::trace;
  switch (event) {
    case trace_event::call:
    case trace_event::return_: return true;
    case trace_event::exception: return is_trace;
    case trace_event::line: return is_trace && (top_ == nullptr || top_->traces_lines);
    case trace_event::opcode: return is_trace && top_ != nullptr && top_->traces_opcodes;
    default: return !is_trace;
  }
}

result<collector_counters> interpreter_handle::counters() const {
  MORTISE_TRY(attached_to(core_->id));
  collector_counters total = core_->dead_threads_counters;
  const auto add = [&total](const thread_core& thread) {
    total.allocations += thread.counters_.allocations;
    total.deallocations += thread.counters_.deallocations;
  };
  const std::scoped_lock held{registry::instance().mutex};
  for (const thread_core* next = core_->newest_thread; next != nullptr; next = next->older_)
    add(*next);
  for (const thread_core* exited : core_->dead_threads) add(*exited);
  return total;
}

}  // namespace detail

detail::thread_core* detail::attached_thread() noexcept { return current_thread_or_null(); }

frame* frame_ref::running() const noexcept {
  const bool may_look = record_ && current_interpreter_id() == record_->interpreter_id;
  return may_look ? record_->running.load() : nullptr;
}

int frame_ref::line() const noexcept {
  if (const frame* const live = running()) record_->line = live->current_line();
  return record_ ? record_->line.load() : 0;
}

}  // namespace MORTISE_NAMESPACE
