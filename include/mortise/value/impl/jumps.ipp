// The slow paths of jumps.h: maintaining the sorted list of frames, and ending abandoned frames.
#pragma once

#include <mortise/value/jumps.h>

#include <algorithm>
#include <vector>

#include <mortise/base/impl/errno_guard.h>
#include <mortise/value/impl/frame_list.h>
#include <mortise/value/impl/thread_exit.h>

namespace MORTISE_NAMESPACE::detail {

constinit MORTISE_DETAIL_PER_THREAD per_thread<frame_list> open_frames;

namespace {

open_frame* first_beneath(std::uintptr_t position) {
  const frame_list& list = open_frames();
  if (list.end == nullptr || list.end[-1].position >= position) return list.end;
  return std::partition_point(list.first, list.end,
                              [=](const open_frame& each) { return each.position >= position; });
}

void grow_frame_list(frame_list& list) {
  const errno_guard guard;
  const auto count = static_cast<std::size_t>(list.end - list.first);
  const std::size_t capacity = 2 * count + 16;
  auto* const grown = new open_frame[capacity]{{UINTPTR_MAX, 0, nullptr, nullptr}};
  std::copy(list.first, list.end, grown);
  delete[] std::exchange(list.first, grown);
  list.end = grown + std::max<std::size_t>(count, 1);
  list.limit = grown + capacity;
  if (count == 0) watch_thread_exit();
}

}  // namespace

std::span<const open_frame> frames_at_or_above(std::uintptr_t position) noexcept {
  return {open_frames().first, first_beneath(position)};
}

MORTISE_NOINLINE void open_frame_slowly(std::uintptr_t position, abandon_function abandon,
                                        void* subject) noexcept {
  // If the same guard (an odd position) is already open here, an earlier run of its function was
  // abandoned.
  const std::span<const open_frame> above = frames_at_or_above(position);
  for (auto next = above.rbegin(); next != above.rend() && next->position == position; ++next) {
    if (next->abandon != abandon || position % 2 == 0) continue;
    const std::uint64_t previous_serial = next->serial - 1;
    suspend_call_beneath(position);
    abandon_frames(position, previous_serial);
    break;
  }
  frame_list& list = open_frames();
  if (list.end == list.limit) grow_frame_list(list);
  open_frame* const place = first_beneath(position);
  std::copy_backward(place, list.end, list.end + 1);
  ++list.end;
  *place = {position, ++list.opened, abandon, subject};
}

MORTISE_NOINLINE void close_frame_slowly(std::uintptr_t position, const void* subject) noexcept {
  frame_list& list = open_frames();
  for (open_frame* next = first_beneath(position); (--next)->position == position;) {
    if (next->subject != subject) continue;
    list.end = std::copy(next + 1, list.end, next);
    return;
  }
}

void abandon_frames(std::uintptr_t position, std::uint64_t serial, const void* spared) noexcept {
  frame_list& list = open_frames();
  open_frame* next = first_beneath(position + 1);
  open_frame* kept = next;
  std::vector<open_frame> abandoned;
  for (unused_stack_range unused_stack{position};
       next != list.end && unused_stack.contains(next->position); ++next) {
    if (next->serial > serial && (spared == nullptr || next->subject != spared)) {
      abandoned.push_back(*next);
    } else {
      *kept++ = *next;
    }
  }
  if (abandoned.empty()) return;
  list.end = std::copy(next, list.end, kept);
  const errno_guard guard;
  const error_numbers of_call = this_thread().saved;
  std::ranges::make_heap(abandoned, {}, &open_frame::serial);
  for (; !abandoned.empty(); abandoned.pop_back()) {
    std::ranges::pop_heap(abandoned, {}, &open_frame::serial);
    abandoned.back().abandon(abandoned.back().subject);
  }
  this_thread().saved = of_call;
}

void abandon_frames_beneath(std::uintptr_t position) noexcept {
  suspend_call_beneath(position);
  abandon_frames(position);
}

void end_abandoned(std::uintptr_t position) noexcept {
  abandon_frames_beneath(position);
  if (const auto end_callbacks = this_thread().end_abandoned_callbacks) end_callbacks(position);
}

void free_frame_list() noexcept { delete[] std::exchange(open_frames(), {}).first; }

}  // namespace MORTISE_NAMESPACE::detail
