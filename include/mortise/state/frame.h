// A host's call frames, and the handles that outlive them.
#pragma once

#include <atomic>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include <mortise/value/object.h>

namespace MORTISE_NAMESPACE {
namespace detail {
class thread_core;
}  // namespace detail

class frame;

// What all the frames of one function share. It must outlive those frames.
struct code_info {
  std::string_view name;
  std::string_view file{};
  // Optional. Computes the current line, for a host that does not update `frame::line` but keeps a
  // program counter in a type derived from `frame`.
  int (*line_of)(const frame& running) noexcept = nullptr;
};

// The host owns each frame, usually on the C++ stack, and must pop the frame before destroying it.
// If a longjmp abandons a callback, the thread state forgets the frames that the callback's handler
// pushed.
class frame {
 public:
  explicit frame(const code_info& of, int first_line = 0) noexcept : code{&of}, line{first_line} {}
  frame(const frame&) = delete;
  frame& operator=(const frame&) = delete;

  MORTISE_DETAIL_ANY_TARGET int current_line() const noexcept {
    return code->line_of ? code->line_of(*this) : line;
  }
  // The caller's frame. Valid only while this frame is pushed.
  frame* back() const noexcept { return back_; }

  const code_info* code;
  int line;
  bool traces_lines = true;
  bool traces_opcodes = false;

 private:
  friend class detail::thread_core;

  frame* back_ = nullptr;
};

namespace detail {

// The reference-counted object behind a frame_ref: a copy of a frame's details that outlives the
// frame.
struct frame_record : object {
  frame_record(frame& of, std::uint64_t in_interpreter);

  const std::string name;
  const std::string file;
  const std::uint64_t interpreter_id;
  ref<frame_record> back;
  std::atomic<int> line;        // as of the last read, or of when the frame was popped
  std::atomic<frame*> running;  // null once the frame has been popped
};

}  // namespace detail

// A handle to a frame, or an empty handle. It stays safe to read on any thread, after the frame has
// returned, and after the interpreter has closed.
class frame_ref {
 public:
  frame_ref() noexcept = default;
  explicit frame_ref(ref<detail::frame_record> record) noexcept : record_{std::move(record)} {}

  explicit operator bool() const noexcept { return static_cast<bool>(record_); }
  bool operator==(const frame_ref& other) const noexcept {
    return record_.get() == other.record_.get();
  }

  // An empty handle has an empty name and file, line 0 and no caller.
  std::string_view name() const noexcept { return record_ ? record_->name : std::string_view{}; }
  std::string_view file() const noexcept { return record_ ? record_->file : std::string_view{}; }
  // The frame's current line, or the line at which it returned. A thread that is not attached gets
  // the line that was last read.
  int line() const noexcept;
  frame_ref back() const noexcept { return record_ ? frame_ref{record_->back} : frame_ref{}; }
  bool has_returned() const noexcept { return !record_ || record_->running == nullptr; }
  // The host's own frame. Null if the frame has returned, or if the calling thread is not attached
  // to the frame's interpreter.
  frame* running() const noexcept;

 private:
  ref<detail::frame_record> record_;
};

}  // namespace MORTISE_NAMESPACE
