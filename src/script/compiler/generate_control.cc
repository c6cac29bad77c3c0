// Branches, loops and handlers. A loop's test is written twice, so that each turn takes one jump.
#include <algorithm>

#include "src/script/compiler/generator.h"

namespace MORTISE_NAMESPACE::script {
namespace {

constexpr std::size_t most_blocks = 21;  // as in CPython, where a handler counts twice

bool is_loop(const node& at) { return at.kind == node_kind::while_ || at.kind == node_kind::for_; }

}  // namespace

void generator::if_statement(const node& at) {
  const label done = out_.new_label();
  for (std::size_t index = 0; index + 1 < at.parts.size(); index += 2) {
    const label otherwise = out_.new_label();
    jump_if(at[index], false, otherwise);
    statement(at[index + 1]);
    if (at.parts[index + 2] != nullptr) emit(nullptr, opcode::jump, done);
    out_.place(otherwise);
  }
  if (at.parts.back() != nullptr) statement(*at.parts.back());
  out_.place(done);
}

void generator::while_loop(const node& at) {
  const enclosure loop{
      .statement = &at, .outside = protection_, .next = out_.new_label(), .done = out_.new_label()};
  const label exhausted = out_.new_label();
  jump_if(at[0], false, exhausted);
  const label body = out_.here();
  enclose(loop, at[1]);
  out_.place(loop.next);
  // A constant test is a plain jump, and that restarts the line by itself.
  if (at[0].kind != node_kind::constant) out_.restart_line();
  jump_if(at[0], true, body);
  out_.place(exhausted);
  if (at.parts[2] != nullptr) statement(at[2]);
  out_.place(loop.done);
}

void generator::for_loop(const node& at) {
  const std::int32_t state = in_temporary(at[0]);
  take(2);
  const std::int32_t item = loop_item(at[1]);
  const enclosure loop{&at, protection_, state, 1, out_.new_label(), out_.new_label()};
  const label exhausted = out_.new_label();
  emit(&at, opcode::begin_loop, {}, state);
  emit(&at, opcode::next_item, exhausted, state, item, 1);
  const label body = out_.here();
  store(at[1], item, true);
  enclose(loop, at[2]);
  out_.place(loop.next);
  out_.restart_line();
  emit(&at, opcode::next_item, body, state, item);
  out_.place(exhausted);
  unbind(state, 1);
  top_ = state;
  if (at.parts[3] != nullptr) statement(at[3]);
  out_.place(loop.done);
}

// Ranges never overlap, so code that leaves a `try` can stand in the middle of it.
void generator::protect(const protection& from_here) {
  const label now = out_.here();
  const label start = std::exchange(protected_from_, now);
  const protection ended = std::exchange(protection_, from_here);
  if (ended.handler) out_.add_handler(start, now, *ended.handler, ended.caught);
  if (ended.handled >= 0) out_.add_handling(start, now, ended.handled);
}

void generator::enclose(const enclosure& around, const node& body) {
  enclosures_.push_back(around);
  const auto handlers =
      static_cast<std::size_t>(std::ranges::count_if(enclosures_, [](const enclosure& each) {
        return each.statement->kind == node_kind::handler;
      }));
  if (enclosures_.size() + handlers > most_blocks)
    unit_.from.report(around.statement->where, "too many statically nested blocks");
  statement(body);
  enclosures_.pop_back();
}

void generator::leave(const enclosure& left) {
  const node& at = *left.statement;
  if (!is_loop(at)) protect(left.outside);
  if (at.kind == node_kind::handler && at.parts[1] != nullptr) delete_name(nullptr, at[1]);
  unbind(left.first, left.count);
  if (left.runs_final_body) statement(at[1]);
}

template <class Then>
void generator::leave_to(std::size_t depth, Then then) {
  const protection inside = protection_;
  const std::vector<enclosure> all = enclosures_;
  while (enclosures_.size() > depth) {
    enclosures_.pop_back();
    leave(all[enclosures_.size()]);
  }
  then();
  enclosures_ = all;
  protect(inside);
}

void generator::jump_out(const node& at) {
  const bool breaks = at.kind == node_kind::break_;
  std::size_t depth = enclosures_.size();
  while (depth != 0 && !is_loop(*enclosures_[depth - 1].statement)) --depth;
  if (depth == 0)
    return unit_.from.report(at.where,
                             breaks ? "'break' outside loop" : "'continue' not properly in loop");
  const enclosure loop = enclosures_[depth - 1];
  const bool is_direct = depth == enclosures_.size() && (!breaks || loop.count == 0);
  if (!is_direct) emit(&at, opcode::nop);
  leave_to(depth - breaks,
           [&] { emit(is_direct ? &at : nullptr, opcode::jump, breaks ? loop.done : loop.next); });
}

void generator::return_statement(const node& at) {
  if (definition_ == nullptr) return unit_.from.report(at.where, "'return' outside function");
  const bool is_direct = std::ranges::all_of(enclosures_, [](const enclosure& each) {
    return !each.runs_final_body && each.statement->kind != node_kind::handler;
  });
  const std::int32_t given = at.parts[0] != nullptr ? as_operand(at[0]) : constant({});
  if (is_direct) return emit(&at, opcode::return_, {}, {}, given);
  const std::int32_t kept = take();
  move(&at, kept, given);
  leave_to(0, [&] { emit(nullptr, opcode::return_, {}, {}, kept); });
}

void generator::try_except(const node& at) {
  const protection outside = protection_;
  const std::int32_t caught = take();
  const label handlers = out_.new_label();
  const label done = out_.new_label();
  emit(&at, opcode::nop);
  protect({handlers, caught, outside.handled});
  enclose({&at, outside}, at[0]);
  protect(outside);
  if (at.parts[1] != nullptr) statement(at[1]);
  emit(nullptr, opcode::jump, done);

  out_.place(handlers);
  for (const node* next : std::span{at.parts}.subspan(2)) handler(*next, caught, done);
  emit(nullptr, opcode::reraise, caught);
  out_.place(done);
}

void generator::handler(const node& at, std::int32_t caught, label done) {
  const temporaries scratch{*this};
  const enclosure own{&at, protection_, caught, 1};
  const label unmatched = out_.new_label();
  const label failed = out_.new_label();
  const std::int32_t second = take();
  protect({own.outside.handler, own.outside.caught, caught});
  if (at.parts[0] != nullptr) {
    emit(&at, opcode::jump_if_matches, unmatched, caught, in_register(at[0]), 1);
  } else {
    emit(&at, opcode::nop);
  }
  if (at.parts[1] != nullptr) {
    store_name(&at, at[1], caught, false);
    protect({failed, second, caught});
  }
  enclose(own, at[2]);
  leave(own);
  emit(nullptr, opcode::jump, done);
  out_.place(failed);
  if (at.parts[1] != nullptr) {
    leave(own);
    emit(nullptr, opcode::reraise, second);
  }
  out_.place(unmatched);
}

void generator::try_finally(const node& at) {
  const protection outside = protection_;
  const std::int32_t caught = take();
  const label failed = out_.new_label();
  const label done = out_.new_label();
  const enclosure body{.statement = &at, .outside = outside, .runs_final_body = true};
  emit(&at, opcode::nop);
  protect({failed, caught, outside.handled});
  enclose(body, at[0]);
  leave(body);
  emit(nullptr, opcode::jump, done);

  out_.place(failed);
  protect({outside.handler, outside.caught, caught});
  enclose({&at, outside, caught, 1}, at[1]);
  protect(outside);
  emit(nullptr, opcode::reraise, caught);
  out_.place(done);
}

}  // namespace MORTISE_NAMESPACE::script
