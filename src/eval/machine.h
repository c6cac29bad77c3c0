// A machine is one run of the loop, from a call by C++ until that call returns. Calls between
// bytecode functions stay inside the run. A native function that calls back into bytecode starts
// another run.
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

// The frame of a bytecode function. Its registers start at the arguments in the caller's registers.
// The caller keeps the function alive.
struct activation : frame {
  static int line_of(const frame& running) noexcept;
  // Returns null for a frame that the loop did not push.
  static activation* from(frame* running) noexcept {
    return running->code->line_of == &line_of ? static_cast<activation*>(running) : nullptr;
  }

  activation(const code_info& first, activation* caller, call_stack& on) noexcept
      : frame{first}, outer{caller}, stack{&on} {}

  MORTISE_ALWAYS_INLINE void start(function& called, value* first, value* end_of_chunk) noexcept {
    code = &called.body->info;
    line = 0;
    traces_lines = true;
    traces_opcodes = false;
    at = nullptr;
    callee = &called;
    registers = first;
    chunk_end = end_of_chunk;
  }
  const routine& body() const noexcept { return *callee->body; }
  value& reg(std::int32_t offset) const noexcept {
    return *reinterpret_cast<value*>(reinterpret_cast<char*>(registers) + offset);
  }
  const value& operand_c(const step& of) const noexcept {
    const std::int32_t given = body().source_of(of).c;
    return given < 0 ? body().constants[constant_index(given)] : reg(of.c);
  }
  // The index of the current instruction, or -1 before the first.
  std::int32_t index() const noexcept {
    return at != nullptr ? static_cast<std::int32_t>(at - body().steps.data()) : -1;
  }

  const step* at = nullptr;  // the current step; the loop saves it before any code may read it
  function* callee = nullptr;
  value* registers = nullptr;
  value* chunk_end = nullptr;
  activation* const outer;
  activation* inner = nullptr;   // the callee's activation, kept for reuse by the next call
  bool has_jumped_back = false;  // maintained only while tracing
  call_stack* const stack;
  value_array spread;  // the unpacked arguments of an `f(*args)` call that is in progress
};

// Storage for registers and activations, whose addresses never change. Between runs, no register
// holds a reference.
class call_stack {
 public:
  call_stack() = default;
  call_stack(const call_stack&) = delete;

  // Starts the activation for a call from `outer`, which is null for the first call of a run. The
  // registers start at `wanted` if they fit there, and otherwise in another chunk.
  result<activation&> prepare(activation* outer, function& called, value* wanted);
  // The fast path of prepare() for the first call of a run. Allocates nothing, and returns null
  // unless an earlier run has left enough room.
  activation* restart(function& called) noexcept {
    if (first_ == nullptr || std::cmp_less(chunks_[0].size(), called.register_count))
      return nullptr;
    first_->start(called, chunks_[0].begin(), chunks_[0].end());
    return first_;
  }
  bool is_small() const noexcept { return chunks_.size() <= 4; }
  // Pops the frames and empties the registers of a run that a longjmp or an exception has ended.
  void clear_abandoned() noexcept;
  // fibers.cc. Called after C code may have switched fibers. Leaves only the running fiber's frames
  // on the thread's frame list; `current` is the innermost of them. The frames of other fibers are
  // *parked*, which means kept off the list, until their fiber runs again.
  void follow_fiber(activation& current) noexcept {
    if (thread->running_frame() != &current) [[unlikely]]
      switch_frames(current);
  }
  void forget_parking() noexcept;

  // The state of the run in progress. It is kept here because the `machine` is on the C++ stack,
  // where it may be overwritten after a longjmp.
  runtime* owner = nullptr;
  thread_state* thread = nullptr;
  attachment::frame_position outer_frames;
  ref<function> first_callee;
  bool is_running = false;

 private:
  void switch_frames(activation& current) noexcept;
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
  // Frees the reserve, and takes a new one if there was room for both. The block is never read or
  // written, so it uses no physical memory.
  void renew_reserve() { reserve.reset(new (std::nothrow) char[120 << 10]); }

  heap* containers;
  const std::uint64_t* table_changes;  // the interpreter's counter
  std::vector<std::unique_ptr<call_stack>> idle_stacks{};
  const dialect* rules = &plain_dialect();
  std::uint64_t modules_made = 0;
  // Freed when memory runs out, so that there is room to raise MemoryError and to handle it.
  std::unique_ptr<char[]> reserve{};
};

inline const dialect& dialect_of(const runtime& in) noexcept { return *in.parts().rules; }

inline bool tag_needs_admission(std::uintptr_t kind) noexcept {
  return kind == tag::list || kind == tag::named || kind == tag::other ||
         kind == tag::borrowed_text;
}

inline bool needs_admission(const value& given) noexcept {
  return tag_needs_admission(words_of(given).tag);
}

class machine {
 public:
  MORTISE_IN_CALLERS_FRAME machine(runtime& of, thread_state& on)
      : runtime_{of}, thread_{on}, stack_{take_stack(of, on)}, guard_{&recycle_stack, stack_} {}
  machine(const machine&) = delete;
  ~machine() { recycle_stack(stack_); }

  result<value> run(activation& first) {
    stack_->is_running = true;
    result<value> returned = loop(first);
    stack_->is_running = false;
    return returned;
  }

  // calls.cc. Runs a call from C++ to completion. There must be exactly one argument for each
  // parameter.
  result<value> call_plainly(function& called, std::span<const value> arguments);
  // Pushes the frame for a call from C++, without firing the call event.
  result<activation&> enter(function& called, const call_arguments& arguments);

 private:
  // calls.cc
  static call_stack* take_stack(runtime& of, thread_state& on);
  static void recycle_stack(void* stack) noexcept;

  // Returns the result of `attempt()`, or a MemoryError if `attempt` throws std::bad_alloc.
  template <class Attempt>
  MORTISE_ALWAYS_INLINE auto unless_out_of_memory(Attempt attempt) {
    return mortise::detail::unless_out_of_memory(attempt, [this] { return make_room_and_fail(); });
  }
  error make_room_and_fail();

  // loop.cc
  result<value> loop(activation& first);

  // The members below that return bool return false on failure, and leave the exception in
  // `raised_`.

  // instructions.cc. The general case of every instruction that does not jump.
  bool execute(activation& current);
  // The general case of the conditional jumps.
  enum class outcome : std::uint8_t { holds, does_not_hold, failed };
  outcome test_condition(activation& current);
  bool checkpoint();

  // calls.cc. Returns the new frame if the callee is bytecode, `current` if the call has already
  // finished, or null on failure.
  activation* call(activation& current);
  // These pass values as words, which stay in machine registers. call_native() clears the
  // arguments, and returns the words of a result<value> for admit() to check. On failure, admit()
  // and item_of() set `raised_` and return tag::failure with no payload.
  value_words call_native(native_function& called, std::span<value> arguments);
  value_words admit(value_words returned);
  value_words item_of(const value& from, const value& key);
  // These three are for C values. The first fails as item_of() does.
  value_words field_of(const value& of, const value& name, field_cache& cache);
  bool set_field(const value& of, const value& name, field_cache& cache, const value& item);
  bool set_c_item(const value& into, const value& key, const value& item);
  result<activation&> call_or_fail(activation& current);
  result<activation&> push(activation* outer, function& called, value* wanted,
                           const value_array& bound);

  // tracing.cc
  bool fire(trace_event event, const value* argument);
  // Releases `returned` on failure.
  bool fire_return(value_words returned);
  bool trace_instruction(activation& current);
  static void resume_tracing(activation& current) noexcept;

  // unwinding.cc. Returns the frame that catches `raised_`, positioned at its handler, or null if
  // no frame of this run catches it.
  activation* unwind(activation* current);
  // Pops a frame that has no return value, and returns the caller's frame.
  activation* pop_without_result(activation& current);
  bool succeeded(const result<void>& done) {
    if (!done) [[unlikely]]
      fail_with(done.error());
    return done.has_value();
  }
  void fail_with(const error& failure);
  void throw_exception(value raised);
  value handled_exception() const;

  bool execute_raise(activation& current, const step& next);

  runtime& runtime_;
  const dialect& rules_ = dialect_of(runtime_);
  thread_state& thread_;
  call_stack* const stack_;  // owned
  const jump_guard guard_;
  value raised_;
  bool is_reraise_ = false;
};

// calls.cc. Calls anything but a bytecode function.
result<value> call_object(runtime& in, const value& callee, const call_arguments& arguments);

// arguments.cc. Returns the values of the parameters, in order.
result<value_array> bind_arguments(runtime& in, const function& called,
                                   const call_arguments& arguments);

// containers.cc. Makes a list if `model` is a list, and otherwise a tuple.
value sequence_like(runtime& in, const value& model, value_array items);
result<value> dict_of(runtime& in, std::span<const value> keys_and_items);

}  // namespace MORTISE_NAMESPACE::eval
