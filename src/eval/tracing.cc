// Firing trace events, and finding a frame's current line.
#include "src/eval/machine.h"

namespace MORTISE_NAMESPACE::eval {

int activation::line_of(const frame& running) noexcept {
  const auto& self = static_cast<const activation&>(running);
  const code_description& source = *self.body().source;
  for (std::int32_t index = self.index(); index >= 0; --index) {
    const std::int32_t own = source.instructions[static_cast<std::size_t>(index)].line;
    if (own != 0) return own;
    if (self.line != 0) return self.line;  // The tracer recorded the line that ran last.
  }
  return source.first_line;
}

bool machine::fire(trace_event event, const value* argument) {
  return succeeded(thread_.fire(event, argument));
}

bool machine::fire_return(value_words returned) {
  value held = value_access::adopt(returned);
  if (!fire(trace_event::return_, &held)) return false;
  value_access::leak(std::move(held));
  return true;
}

bool machine::trace_instruction(activation& current) {
  const instruction& next = current.body().source_of(*current.at);
  if (next.line != 0) {
    const bool is_new = std::exchange(current.line, next.line) != next.line;
    const bool is_again = std::exchange(current.has_jumped_back, false) || next.restarts_line;
    if ((is_new || is_again) && !fire(trace_event::line, nullptr)) return false;
  }
  if (next.op == opcode::jump && next.a <= current.index()) current.has_jumped_back = true;
  return fire(trace_event::opcode, nullptr);
}

// Suppresses the event for the line in progress: that event has already fired, or its moment has
// passed.
void machine::resume_tracing(activation& current) noexcept {
  current.line = activation::line_of(current);
  current.has_jumped_back = false;
}

}  // namespace MORTISE_NAMESPACE::eval
