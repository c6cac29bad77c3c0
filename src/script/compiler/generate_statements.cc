// Statements that do not jump, and their targets.
#include <algorithm>

#include "src/script/builtins/intrinsics.h"
#include "src/script/compiler/generator.h"

namespace MORTISE_NAMESPACE::script {
namespace {

bool is_display(const node& at) {
  return (at.kind == node_kind::tuple || at.kind == node_kind::list) &&
         std::ranges::find(at.parts, node_kind::starred, &node::kind) == at.parts.end();
}

}  // namespace

void generator::statement(const node& at) {
  if (!can_go_on(at)) return;
  {
    const temporaries scratch{*this};
    switch (at.kind) {
      case node_kind::block:
        for (const node* next : at.parts) statement(*next);
        return;
      case node_kind::global:
      case node_kind::nonlocal: return;
      case node_kind::annotation: return definition_ == nullptr ? emit(&at, opcode::nop) : void();
      case node_kind::if_: return if_statement(at);
      case node_kind::while_: return while_loop(at);
      case node_kind::for_: return for_loop(at);
      case node_kind::try_: return try_except(at);
      case node_kind::finally: return try_finally(at);
      case node_kind::break_:
      case node_kind::continue_: return jump_out(at);
      case node_kind::return_: return return_statement(at);
      default: simple_statement(at);
    }
  }
  // A module's frame lasts, and outside loops this costs nothing.
  if (definition_ == nullptr && enclosures_.empty()) clear_temporaries();
}

void generator::simple_statement(const node& at) {
  const std::size_t before = out_.instruction_count();
  switch (at.kind) {
    case node_kind::expression:
      if (unit_.kind == source_kind::interactive && definition_ == nullptr) {
        const std::int32_t callee = take();
        move(&at, callee, constant(display_intrinsic()));
        in_temporary(at[0]);
        emit(&at, opcode::call, callee, callee, 1);
      } else {
        as_operand(at[0]);
      }
      break;
    case node_kind::assign: assign(at); break;
    case node_kind::augmented: augmented(at); break;
    case node_kind::delete_:
      clear_temporaries();
      delete_target(at[0]);
      if (at[0].kind == node_kind::tuple && at[0].parts.empty()) emit(&at, opcode::nop);
      break;
    case node_kind::raise:
    case node_kind::assert_: raise_statement(at); break;
    case node_kind::import_from: {
      const std::int32_t module = in_temporary(at[0]);
      const std::int32_t found = take();
      for (const node* name : std::span{at.parts}.subspan(1)) {
        emit(&at, opcode::import_from, found, module, constant(name->text));
        store_name(&at, (*name)[0], found, true);
      }
      break;
    }
    default: break;
  }
  if (out_.instruction_count() == before) emit(&at, opcode::nop);
}

void generator::assign(const node& at) {
  const node& given = at[0];
  if (given.kind == node_kind::constant && is_none(given.constant)) clear_temporaries();
  if (at.parts.size() > 2) {
    const std::int32_t from = in_temporary(given);
    for (const node* target : std::span{at.parts}.subspan(1))
      store(*target, from, target == at.parts.back());
    return;
  }
  const node& target = at[1];
  if (is_in_register(target)) return evaluate(given, target.meaning->place);
  // `a, b = b, a` needs no tuple.
  if (constexpr std::size_t most = 8; is_display(target) && is_display(given) &&
                                      target.parts.size() == given.parts.size() &&
                                      given.parts.size() <= most) {
    std::int32_t from = top_;
    for (const node* item : given.parts) in_temporary(*item);
    for (const node* item : target.parts) store(*item, from++, true);
    return;
  }
  store(target, in_register(given), !is_in_register(given));
}

void generator::store(const node& target, std::int32_t from, bool empties) {
  if (!can_go_on(target)) return;
  const temporaries scratch{*this};
  switch (target.kind) {
    case node_kind::name: return store_name(&target, target, from, empties);
    case node_kind::attribute:
      return emit(&target, opcode::set_attribute, from, in_register(target[0]),
                  constant(target.text));
    case node_kind::subscript: {
      const std::int32_t owner = in_register(target[0]);
      return emit(&target, opcode::set_item, from, owner, as_operand(target[1]));
    }
    case node_kind::starred: return store(target[0], from, empties);
    default: return unpack(target, from);
  }
}

void generator::unpack(const node& target, std::int32_t from) {
  const std::size_t count = target.parts.size();
  const auto rest = static_cast<std::size_t>(
      std::ranges::find(target.parts, node_kind::starred, &node::kind) - target.parts.begin());
  std::int32_t item = take(std::max<std::size_t>(count, 1));
  emit(&target, opcode::unpack, from, item, static_cast<std::int32_t>(count),
       rest == count ? 0 : static_cast<std::uint16_t>(rest + 1));
  for (const node* part : target.parts) store(*part, item++, true);
}

void generator::augmented(const node& at) {
  const node& target = at[0];
  const auto apply = [&](std::int32_t place) {
    emit(&at, static_cast<opcode>(static_cast<int>(opcode::add) + at.op), place, place,
         as_operand(at[1]), 1);
  };
  if (target.kind == node_kind::name) {
    const std::int32_t place = in_register(target);
    apply(place);
    return store_name(&at, target, place, true);
  }
  const bool is_item = target.kind == node_kind::subscript;
  const std::int32_t owner = in_register(target[0]);
  const std::int32_t key = is_item ? as_operand(target[1]) : constant(target.text);
  const std::int32_t place = take();
  emit(&target, is_item ? opcode::get_item : opcode::get_attribute, place, owner, key);
  apply(place);
  emit(&target, is_item ? opcode::set_item : opcode::set_attribute, place, owner, key);
}

void generator::delete_target(const node& target) {
  if (!can_go_on(target)) return;
  const temporaries scratch{*this};
  if (target.kind == node_kind::name) return delete_name(&target, target);
  if (target.kind == node_kind::tuple || target.kind == node_kind::list) {
    for (const node* part : target.parts) delete_target(*part);
    return;
  }
  const std::int32_t owner = in_register(target[0]);
  if (target.kind == node_kind::attribute)
    return emit(&target, opcode::delete_attribute, {}, owner, constant(target.text));
  emit(&target, opcode::delete_item, {}, owner, as_operand(target[1]));
}

void generator::raise_statement(const node& at) {
  if (at.parts[0] == nullptr) return emit(&at, opcode::reraise_handled);
  if (at.kind == node_kind::raise) {
    const std::int32_t raised = in_register(at[0]);
    const bool has_cause = at.parts[1] != nullptr;
    return emit(&at, opcode::raise, raised, has_cause ? in_register(at[1]) : raised, {}, has_cause);
  }
  const label holds = out_.new_label();
  jump_if(at[0], true, holds);
  const std::int32_t raised = take();
  move(&at, raised, constant(class_value(AssertionError)));
  if (at.parts[1] != nullptr) {
    in_temporary(at[1]);
    emit(&at, opcode::call, raised, raised, 1);
  }
  emit(&at, opcode::raise, raised, raised);
  out_.place(holds);
}

// Where a loop puts each item: straight in its variable, if it can.
std::int32_t generator::loop_item(const node& target) {
  return is_in_register(target) ? target.meaning->place : take();
}

}  // namespace MORTISE_NAMESPACE::script
