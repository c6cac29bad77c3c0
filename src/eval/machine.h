// One run of the loop: from a call by C++ until that call returns. Calls between bytecode functions
// stay inside it, and a native function that calls back starts another.
#pragma once

#include <deque>
#include <memory>
#include <vector>

#include <mortise/base/impl/memory.h>
#include <mortise/eval/dialect.h>
#include <mortise/eval/native.h>
#include <mortise/eval/runtime.h>
#include <mortise/state/interpreter.h>
#include <mortise/value/jumps.h>

#include "src/eval/heap.h"
#include "src/eval/raising.h"
#include "src/eval/routine.h"

namespace MORTISE_NAMESPACE::eval {

class call_stack;

// A callee's registers start at its caller's arguments. The caller keeps the function alive.
struct activation : frame {
  static int line_of(const frame& running) noexcept;
  // Null for another host's frame.
  static activation* from(frame* running) noexcept {
    return running->code->line_of == &line_of ? static_cast<activation*>(running) : nullptr;
  }

  activation(const code_info& first, activation* caller, call_stack& on) noexcept
      : frame{first}, outer{caller}, stack{&on} {}

  MORTISE_ALWAYS_INLINE void start(function& called, value* first, value* end_of_room) noexcept {
    code = &called.body->info;
    line = 0;
    traces_lines = true;
    traces_opcodes = false;
    at = nullptr;
    callee = &called;
    registers = first;
    room_end = end_of_room;
  }
  const routine& body() const noexcept { return *callee->body; }
  value& reg(std::int32_t offset) const noexcept {
    return *reinterpret_cast<value*>(reinterpret_cast<char*>(registers) + offset);
  }
  const value& operand_c(const step& of) const noexcept {
    const std::int32_t given = body().source_of(of).c;
    return given < 0 ? body().constants[constant_index(given)] : reg(of.c);
  }
  // -1 before the first instruction.
  std::int32_t index() const noexcept {
    return at != nullptr ? static_cast<std::int32_t>(at - body().steps.data()) : -1;
  }

  const step* at = nullptr;  // saved before anything that could look
  function* callee = nullptr;
  value* registers = nullptr;
  value* room_end = nullptr;
  activation* const outer;
  activation* inner = nullptr;   // kept for the next call from here
  bool has_jumped_back = false;  // while traced
  call_stack* const stack;
  value_array spread;  // the arguments of a call with `*`, while that lasts
};

// Registers and activations, which never move. Between runs, no register has a count.
class call_stack {
 public:
  call_stack() = default;
  call_stack(const call_stack&) = delete;

  // Starts the one inside `outer`, which may be null. Its registers are at `wanted` if they fit.
  result<activation&> prepare(activation* outer, function& called, value* wanted);
  // The same for the first, with no allocation. Null unless an earlier run has left room.
  activation* restart(function& called) noexcept {
    if (first_ == nullptr || std::cmp_less(chunks_[0].size(), called.register_count))
      return nullptr;
    first_->start(called, chunks_[0].begin(), chunks_[0].end());
    return first_;
  }
  bool is_small() const noexcept { return chunks_.size() <= 4; }
  // Pops the frames and empties the registers of a run that a longjmp or an exception has ended.
  void clear_abandoned() noexcept;
  // fibers.cc. C may have switched fibers. This leaves on the thread's list only the frames of the
  // running fiber, whose innermost is `now`. The others are *parked* until their fiber runs again.
  void follow_fiber(activation& now) noexcept {
    if (thread->running_frame() != &now) [[unlikely]]
      switch_frames(now);
  }
  void forget_parking() noexcept;

  // These are of the run in progress. They are here since a longjmp overwrites the machine.
  runtime* owner = nullptr;
  thread_state* thread = nullptr;
  attachment::frame_position outer_frames;
  ref<function> first_callee;
  bool is_running = false;

 private:
  void switch_frames(activation& now) noexcept;
  void unpark(activation& innermost) noexcept;

  activation* parked_top_ = nullptr;  // null unless this run is parked
  // The runs that were parked together with this one, directly beneath and above it.
  call_stack* parked_beneath_ = nullptr;
  call_stack* parked_above_ = nullptr;
  std::deque<activation> activations_;
  activation* first_ = nullptr;
  std::vector<value_array> chunks_;
};

const dialect& plain_dialect() noexcept;

struct runtime_parts {
  void renew_reserve() {
    constexpr std::size_t size = 120 << 10;  // Nothing touches it, so it takes no real memory.
    if (!reserve) reserve.reset(new (std::nothrow) char[size]);
  }

  heap* containers;
  const std::uint64_t* table_changes;  // the interpreter's
  std::vector<std::unique_ptr<call_stack>> idle_stacks{};
  const dialect* rules = &plain_dialect();
  std::uint64_t modules_made = 0;
  // Freed when memory runs out, so that there is room to raise MemoryError and to handle it.
  std::unique_ptr<char[]> reserve{};
};

inline const dialect& dialect_of(const runtime& in) noexcept { return *in.parts().rules; }

inline bool needs_admission(const value& given) noexcept {
  const std::uintptr_t kind = words_of(given).tag;
  return kind == tag::list || kind == tag::named || kind == tag::other ||
         kind == tag::borrowed_text;
}

class machine {
 public:
  MORTISE_ALWAYS_INLINE machine(runtime& of, thread_state& on)
      : runtime_{of}, thread_{on}, stack_{take_stack(of, on)}, guard_{&give_back, stack_} {}
  machine(const machine&) = delete;
  ~machine() { give_back(stack_); }

  result<value> run(activation& first) {
    stack_->is_running = true;
    result<value> returned = loop(first);
    stack_->is_running = false;
    return returned;
  }

  // calls.cc. A whole call from C++, with one argument for each parameter.
  result<value> call_plainly(function& called, std::span<const value> arguments);
  // Pushes a frame for a call from C++, with no event yet.
  result<activation&> enter(function& called, const call_arguments& arguments);

 private:
  // calls.cc
  static call_stack* take_stack(runtime& of, thread_state& on);
  static void give_back(void* stack) noexcept;

  // Gives `attempt()`, or a MemoryError if it throws std::bad_alloc.
  template <class Attempt>
  MORTISE_ALWAYS_INLINE auto unless_out_of_memory(Attempt attempt) {
    return mortise::detail::unless_out_of_memory(attempt, [this] { return give_up_reserve(); });
  }
  error give_up_reserve();

  // loop.cc
  result<value> loop(activation& first);

  // Each of these gives false after a failure, which is then in `raised_`.

  // instructions.cc: all that does not jump, for any types.
  bool execute(activation& now);
  // The same for what may jump.
  enum class outcome : std::uint8_t { holds, does_not_hold, failed };
  outcome decide(activation& now);
  bool attend();

  // calls.cc. Gives the new frame if it calls bytecode, else `now`, or null after a failure.
  activation* call(activation& now);
  // These pass words, which stay in registers. The first empties the arguments, and gives what the
  // second takes. The others give a bare tag::failure after a failure.
  value_words call_native(native_function& called, std::span<value> arguments);
  value_words admit(value_words returned);
  value_words item_of(const value& from, const value& key);
  result<activation&> call_or_fail(activation& now);
  result<activation&> push(activation* outer, function& called, value* wanted,
                           const value_array& bound);

  // tracing.cc
  bool fire(trace_event event, const value* argument);
  // After a failure the value is gone.
  bool fire_return(value_words returned);
  bool trace_instruction(activation& now);
  static void resume_tracing(activation& now) noexcept;

  // unwinding.cc. Gives the frame that handles `raised_`, at its handler, or else null.
  activation* unwind(activation* now);
  // Pops a frame that gives no value, and gives its caller.
  activation* abandon(activation& now);
  bool succeeded(const result<void>& done) {
    if (!done) [[unlikely]]
      fail_with(done.error());
    return done.has_value();
  }
  void fail_with(const error& failure);
  void throw_exception(value raised);
  value handled_exception() const;

  bool raise_from(activation& now, const step& next);

  runtime& runtime_;
  thread_state& thread_;
  call_stack* const stack_;  // owned
  const jump_guard guard_;
  value raised_;
  bool is_reraise_ = false;
};

// calls.cc. Calls anything but a bytecode function.
result<value> call_object(runtime& in, const value& callee, const call_arguments& arguments);

// arguments.cc. The values of the parameters, in order.
result<value_array> bind_arguments(runtime& in, const function& called,
                                   const call_arguments& arguments);

// containers.cc. A list if `model` is one, and otherwise a tuple.
value sequence_like(runtime& in, const value& model, value_array items);
result<value> dict_of(runtime& in, std::span<const value> keys_and_items);

}  // namespace MORTISE_NAMESPACE::eval
