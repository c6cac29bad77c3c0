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

// What all the frames of one function share. It must outlive them.
struct code_info {
  std::string_view name;
  std::string_view file{};
  // For a host that keeps a program counter in a type derived from `frame`, and not `line`.
  int (*line_of)(const frame& running) noexcept = nullptr;
};

// The host owns it, usually on its stack, and must pop it before it goes. If a longjmp abandons a
// callback, the frames that its handler pushed are forgotten.
class frame {
 public:
  explicit frame(const code_info& of, int first_line = 0) noexcept : code{&of}, line{first_line} {}
  frame(const frame&) = delete;
  frame& operator=(const frame&) = delete;

  MORTISE_DETAIL_ANY_TARGET int current_line() const noexcept {
    return code->line_of ? code->line_of(*this) : line;
  }
  // The caller's frame, while this one is pushed.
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

struct frame_record : object {
  frame_record(frame& of, std::uint64_t in_interpreter);

  const std::string name;
  const std::string file;
  const std::uint64_t interpreter_id;
  ref<frame_record> back;
  std::atomic<int> line;        // when it was last read or popped
  std::atomic<frame*> running;  // null once popped
};

}  // namespace detail

// A frame that was handed out, or none. It stays safe to read after the frame returns, on any
// thread, and also once the interpreter has closed.
class frame_ref {
 public:
  frame_ref() noexcept = default;
  explicit frame_ref(ref<detail::frame_record> record) noexcept : record_{std::move(record)} {}

  explicit operator bool() const noexcept { return static_cast<bool>(record_); }
  bool operator==(const frame_ref& other) const noexcept {
    return record_.get() == other.record_.get();
  }

  // None has empty names, line 0 and no caller.
  std::string_view name() const noexcept { return record_ ? record_->name : std::string_view{}; }
  std::string_view file() const noexcept { return record_ ? record_->file : std::string_view{}; }
  // Where it is, or where it returned. A thread that is not attached gets the line last read.
  int line() const noexcept;
  frame_ref back() const noexcept { return record_ ? frame_ref{record_->back} : frame_ref{}; }
  bool has_returned() const noexcept { return !record_ || record_->running == nullptr; }
  // The host's own frame: null once it has returned, or unless this thread is attached.
  frame* running() const noexcept;

 private:
  ref<detail::frame_record> record_;
};

}  // namespace MORTISE_NAMESPACE
