// Cleaning up after a longjmp, which skips destructors.
//
// A function that holds a resource while C runs opens a *frame*, which records the function's stack
// position and the cleanup to run if the function never returns. Frames are stored on the heap,
// since the stack is overwritten after a jump. A frame was abandoned if its position turns out to
// be in the unused part of the stack. Fibers may close their frames in any order. Everything here
// concerns the calling thread alone. These cleanup frames are unrelated to abi.h's argument frames.
#pragma once

#include <cstdint>
#include <utility>

#include <mortise/base/compiler.h>
#include <mortise/base/stack.h>

namespace MORTISE_NAMESPACE {
namespace detail {

using abandon_function = void (*)(void* subject) noexcept;

struct open_frame {
  std::uintptr_t position;
  std::uint64_t serial;  // larger for each newer frame
  abandon_function abandon;
  void* subject;
};

// Sorted from the highest position down, so frames usually open and close at the end of the list.
// The first element is a sentinel above every real frame. The pointers are null until the first
// frame opens.
struct frame_list {
  open_frame* first = nullptr;
  open_frame* end = nullptr;
  open_frame* limit = nullptr;
  std::uint64_t opened = 0;  // the serial number of the newest frame
};
extern constinit MORTISE_DETAIL_PER_THREAD per_thread<frame_list> open_frames;

void open_frame_slowly(std::uintptr_t position, abandon_function abandon, void* subject) noexcept;
void close_frame_slowly(std::uintptr_t position, const void* subject) noexcept;

MORTISE_ALWAYS_INLINE inline void open_frame_at(std::uintptr_t position, abandon_function abandon,
                                                void* subject) noexcept {
  frame_list& list = open_frames();
  if (rarely(list.end == list.limit) || rarely(list.end[-1].position <= position))
    return open_frame_slowly(position, abandon, subject);
  *list.end++ = {position, ++list.opened, abandon, subject};
}

MORTISE_ALWAYS_INLINE inline void close_frame_at(std::uintptr_t position,
                                                 const void* subject) noexcept {
  frame_list& list = open_frames();
  if (rarely(list.end[-1].subject != subject) || rarely(list.end[-1].position != position))
    return close_frame_slowly(position, subject);
  --list.end;
}

// Ends the calls, callbacks and guards that were abandoned at or below `position`, the newest
// first. `position` must belong to a running function.
void end_abandoned(std::uintptr_t position) noexcept;
// Like end_abandoned(), but skips callbacks that have no attachment, since they have no frame.
void abandon_frames_beneath(std::uintptr_t position) noexcept;

}  // namespace detail

// A cleanup action for scopes that a longjmp may skip. If a jump skips this object's destructor,
// `abandon(subject)` runs when Mortise notices the jump, at the latest when the enclosing checked
// call ends. So `subject` must not be on the stack. One function can have several guards if each
// has a different `abandon`.
class jump_guard {
 public:
  MORTISE_IN_CALLERS_FRAME jump_guard(detail::abandon_function abandon, void* subject) noexcept
      : jump_guard{abandon, subject, detail::stack_position()} {}
  // For a helper function that sets a guard on behalf of the call that begins at `position`.
  MORTISE_ALWAYS_INLINE jump_guard(detail::abandon_function abandon, void* subject,
                                   std::uintptr_t position) noexcept
      : position_{position + 1}, subject_{subject} {
    detail::open_frame_at(position_, abandon, subject);
  }
  jump_guard(const jump_guard&) = delete;
  jump_guard& operator=(const jump_guard&) = delete;
  MORTISE_ALWAYS_INLINE ~jump_guard() { detail::close_frame_at(position_, subject_); }

 private:
  // The function's position plus 1. That puts the guard just above the calls that the function
  // makes, which would otherwise treat the guard as abandoned. Only guards have odd positions.
  std::uintptr_t position_;
  void* subject_;
};

// Call this when the program's own setjmp has just returned a second time. It ends the calls and
// callbacks that the jump abandoned, which reacquires the thread's lock and releases their
// arguments. Otherwise the cleanup waits until Mortise notices the jump: at the latest, when an
// enclosing call or scope ends.
MORTISE_IN_CALLERS_FRAME inline void recover_from_longjmp() noexcept {
  detail::end_abandoned(detail::stack_position());
}

// A local variable that is destroyed even if a longjmp skips its scope. The T lives on the heap.
template <class T>
class jump_safe {
 public:
  template <class... Parts>
  MORTISE_IN_CALLERS_FRAME explicit jump_safe(Parts&&... parts)
      : held_{new T{std::forward<Parts>(parts)...}}, guard_{&destroy, held_.object} {}

  T& operator*() const noexcept { return *held_.object; }
  T* operator->() const noexcept { return held_.object; }

 private:
  static void destroy(void* held) noexcept { delete static_cast<T*>(held); }

  struct owner {
    ~owner() { delete object; }
    T* object;
  } held_;
  jump_guard guard_;
};

}  // namespace MORTISE_NAMESPACE
