// One run of the loop: from a call by C++ until that call returns. Calls between bytecode functions
// stay inside it, and a native function that calls back starts another.
#pragma once

#include <deque>
#include <memory>
#include <vector>

#include <mortise/eval/dialect.h>
#include <mortise/eval/native.h>
#include <mortise/eval/runtime.h>
#include <mortise/state/interpreter.h>

#include "src/eval/heap.h"
#include "src/eval/raising.h"
#include "src/eval/routine.h"

namespace mortise::eval {

// A callee's registers start at its caller's arguments. The caller keeps the function alive.
struct activation : frame {
  static int line_of(const frame& running) noexcept;
  // Null for another host's frame.
  static activation* from(frame* running) noexcept {
    return running->code->line_of == &line_of ? static_cast<activation*>(running) : nullptr;
  }

  activation(const code_info& first, activation* caller) noexcept : frame{first}, outer{caller} {}

  [[gnu::always_inline]] void start(function& called, value* first, value* end_of_room) noexcept {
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

 private:
  std::deque<activation> activations_;
  activation* first_ = nullptr;
  std::vector<value_array> chunks_;
};

const dialect& plain_dialect() noexcept;

struct runtime_parts {
  heap* containers;
  const std::uint64_t* table_changes;  // the interpreter's
  std::vector<std::unique_ptr<call_stack>> idle_stacks{};
  const dialect* rules = &plain_dialect();
  std::uint64_t modules_made = 0;
};

inline const dialect& dialect_of(const runtime& in) noexcept { return *in.parts().rules; }

inline bool needs_admission(const value& given) noexcept {
  const std::uintptr_t kind = words_of(given).tag;
  return kind == tag::list || kind == tag::named || kind == tag::other ||
         kind == tag::borrowed_text;
}

class machine {
 public:
  machine(runtime& of, thread_state& on);
  ~machine();

  // loop.cc
  result<value> run(activation& first);

  // calls.cc. A whole call from C++, with one argument for each parameter.
  result<value> call_plainly(function& called, std::span<const value> arguments);
  // Pushes a frame for a call from C++, with no event yet.
  result<activation&> enter(function& called, const call_arguments& arguments);

 private:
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
  std::unique_ptr<call_stack> stack_;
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

}  // namespace mortise::eval
