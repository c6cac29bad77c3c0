// Raising inside the loop, and finding the handler.
#include <algorithm>

#include "src/eval/machine.h"

namespace MORTISE_NAMESPACE::eval {
namespace {

template <class Range>
const Range* range_at(const std::vector<Range>& ranges, std::int32_t index) {
  const auto found = std::ranges::find_if(
      ranges, [index](const Range& each) { return each.start <= index && index < each.end; });
  return found != ranges.end() ? &*found : nullptr;
}

}  // namespace

// The exception that is being handled, or None. Also searches the frames of enclosing runs.
value machine::handled_exception() const {
  for (frame* next = thread_.running_frame(); next != nullptr; next = next->back()) {
    const activation* const own = activation::from(next);
    const handling_range* const range =
        own != nullptr ? range_at(own->body().source->handling, own->index()) : nullptr;
    if (range != nullptr && as<exception>(own->registers[range->exception_register]) != nullptr)
      return own->registers[range->exception_register];
  }
  return {};
}

void machine::throw_exception(value raised) {
  exception& thrown = *as<exception>(raised);
  const value handled = handled_exception();
  if (!is_none(handled) && handled.heap_object() != &thrown) {
    // Breaks any link that would make the chain of contexts circular.
    for (exception* next = as<exception>(handled); next != nullptr;
         next = as<exception>(next->context)) {
      if (next->context.heap_object() == &thrown) next->context = {};
    }
    thrown.context = handled;
  }
  raised_ = std::move(raised);
  is_reraise_ = false;
}

void machine::fail_with(const error& failure) {
  value raised = to_exception(runtime_, failure);
  if (as<exception>(raised)->traceback.empty()) return throw_exception(std::move(raised));
  // The exception came through C++ from a nested run, which has already set its context.
  raised_ = std::move(raised);
  is_reraise_ = false;
}

bool machine::execute_raise(activation& current, const step& next) {
  if (next.op() == opcode::raise) {
    const result<value> raised = instance_of(runtime_, current.reg(next.a));
    const bool has_cause = next.mode != 0 && !is_none(current.reg(next.b));
    const result<value> cause = has_cause ? instance_of(runtime_, current.reg(next.b)) : value{};
    if (!raised || !cause) return succeeded((raised ? cause : raised).error());
    if (next.mode != 0) {
      as<exception>(*raised)->cause = *cause;
      as<exception>(*raised)->hides_context = true;
    }
    throw_exception(*raised);
    return false;
  }
  value again = next.op() == opcode::reraise ? current.reg(next.a) : handled_exception();
  if (as<exception>(again) == nullptr)
    return succeeded(fail(RuntimeError, "No active exception to reraise"));
  raised_ = std::move(again);
  is_reraise_ = true;
  return false;
}

activation* machine::pop_without_result(activation& current) {
  release_all(current.registers, current.registers + current.callee->register_count);
  thread_.pop_heap_frame(current);
  if (current.outer != nullptr) put(current.outer->reg(current.outer->at->b), {});
  return current.outer;
}

activation* machine::unwind(activation* current) {
  const auto note_frame = [&] {
    as<exception>(raised_)->traceback.push_back(
        {current->body().source, activation::line_of(*current)});
  };
  while (current != nullptr) {
    if (!std::exchange(is_reraise_, false)) {
      note_frame();
      const value passing = raised_;
      if (!fire(trace_event::exception, &passing)) note_frame();
    }
    const exception_class kind = as<exception>(raised_)->kind;
    const bool can_be_caught = kind != InterpreterClosed && kind != UnsupportedError;
    const handler_range* const handler =
        range_at(current->body().source->handlers, current->index());
    if (handler != nullptr && can_be_caught) {
      if (thread_.is_traced()) resume_tracing(*current);
      current->at = &current->body().steps[static_cast<std::size_t>(handler->target)];
      current->registers[handler->exception_register] = std::exchange(raised_, {});
      // Without this checkpoint, a handler whose range covers its own code could loop for ever and
      // never be interrupted.
      if (thread_.is_checkpoint_due() && !checkpoint()) continue;
      return current;
    }
    fire(trace_event::return_, nullptr);
    current = pop_without_result(*current);
  }
  return nullptr;
}

}  // namespace MORTISE_NAMESPACE::eval
