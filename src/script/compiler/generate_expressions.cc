#include <algorithm>

#include "src/script/builtins/intrinsics.h"
#include "src/script/compiler/generator.h"

namespace MORTISE_NAMESPACE::script {
namespace {

// More than this many go into a collection one by one, to spare registers.
constexpr std::size_t most_at_once = 32;

template <class Operator>
opcode opcode_after(opcode first, Operator op) {
  return static_cast<opcode>(static_cast<int>(first) + static_cast<int>(op));
}

bool is_starred(const node* at) { return at->kind == node_kind::starred; }

std::int32_t size_of(std::span<node* const> items) {
  return static_cast<std::int32_t>(items.size());
}

}  // namespace

std::int32_t generator::in_register(const node& at) {
  if (!is_in_register(at)) return in_temporary(at);
  if (at.may_be_unbound) emit(&at, opcode::require, at.meaning->place, constant(at.text));
  return at.meaning->place;
}

std::int32_t generator::as_operand(const node& at) {
  return at.kind == node_kind::constant ? constant(at.constant) : in_register(at);
}

std::int32_t generator::in_temporary(const node& at) {
  const std::int32_t place = take();
  evaluate(at, place);
  return place;
}

std::int32_t generator::scratch_for(std::int32_t to) {
  return to >= first_temporary_ && to == top_ - 1 ? to : take();
}

void generator::move(const node* at, std::int32_t to, std::int32_t from) {
  if (to != from) emit(at, opcode::move, to, {}, from);
}

void generator::evaluate(const node& at, std::int32_t to) {
  if (!can_go_on(at)) return;
  const temporaries scratch{*this};
  // The first operand can use `to` itself, if that is a temporary.
  const auto first_operand = [&] {
    if (is_in_register(at[0])) return in_register(at[0]);
    const std::int32_t place = scratch_for(to);
    evaluate(at[0], place);
    return place;
  };
  switch (at.kind) {
    case node_kind::constant: return move(&at, to, constant(at.constant));
    case node_kind::huge_integer: {
      const std::int32_t callee = take();
      move(&at, callee, constant(overflow_intrinsic()));
      return emit(&at, opcode::call, to, callee, 0);
    }
    case node_kind::name: return load_name(at, to);
    case node_kind::tuple:
    case node_kind::list:
    case node_kind::dict: return collection(at, at.parts, at.kind, to);
    case node_kind::unary: return emit(&at, opcode::unary, to, first_operand(), {}, at.op);
    case node_kind::arithmetic: return arithmetic(at, to);
    case node_kind::comparison:
      if (at.parts.size() == 2) {
        const std::int32_t left = first_operand();
        return emit(&at, opcode::compare, to, left, as_operand(at[1][0]), at[1].op);
      }
      [[fallthrough]];
    case node_kind::conjunction:
    case node_kind::conditional: return short_circuit(at, to);
    case node_kind::call: return call(at, to);
    case node_kind::attribute:
      return emit(&at, opcode::get_attribute, to, first_operand(), constant(at.text));
    case node_kind::subscript: {
      const std::int32_t owner = first_operand();
      return emit(&at, opcode::get_item, to, owner, as_operand(at[1]));
    }
    case node_kind::slice: {
      const std::int32_t first = top_;
      for (const node* part : at.parts)
        part != nullptr ? evaluate(*part, take()) : move(&at, take(), constant({}));
      return emit(&at, opcode::make_slice, to, first);
    }
    case node_kind::format: return format(at, to);
    case node_kind::field: return field(at, to);
    case node_kind::comprehension: return comprehension(at, to);
    case node_kind::function: return make_function(at, to);
    case node_kind::import: return emit(&at, opcode::import, to, constant(at.text));
    default: unit_.from.report(at.where, "can't use starred expression here");
  }
}

void generator::arithmetic(const node& at, std::int32_t to) {
  const bool needs_scratch = at.parts.size() > 2 || !is_in_register(at[0]);
  const std::int32_t partial = needs_scratch ? scratch_for(to) : to;
  std::int32_t left = is_in_register(at[0]) ? in_register(at[0]) : partial;
  if (!is_in_register(at[0])) evaluate(at[0], partial);
  for (const node* link : std::span{at.parts}.subspan(1)) {
    const temporaries scratch{*this};
    emit(link, opcode_after(opcode::add, link->op), link == at.parts.back() ? to : partial,
         std::exchange(left, partial), as_operand((*link)[0]));
  }
}

void generator::short_circuit(const node& at, std::int32_t to) {
  const label done = out_.new_label();
  if (at.kind == node_kind::conjunction) {
    const std::int32_t partial = scratch_for(to);
    for (const node* part : at.parts) {
      evaluate(*part, partial);
      if (part != at.parts.back()) emit(part, opcode::jump_if, done, partial, {}, at.op);
    }
    out_.place(done);
    return move(nullptr, to, partial);
  }
  const bool is_choice = at.kind == node_kind::conditional;
  const label otherwise = out_.new_label();
  jump_if(is_choice ? at[0] : at, false, otherwise);
  is_choice ? evaluate(at[1], to) : move(nullptr, to, constant(true));
  emit(nullptr, opcode::jump, done);
  out_.place(otherwise);
  is_choice ? evaluate(at[2], to) : move(nullptr, to, constant(false));
  out_.place(done);
}

void generator::jump_if(const node& test, bool wanted, label target) {
  if (!can_go_on(test)) return;
  const temporaries scratch{*this};
  if (test.kind == node_kind::constant)
    return is_true(test.constant) == wanted ? emit(&test, opcode::jump, target)
                                            : emit(&test, opcode::nop);
  if (test.kind == node_kind::unary &&
      static_cast<unary_operator>(test.op) == unary_operator::logical_not)
    return jump_if(test[0], !wanted, target);
  if (test.kind == node_kind::comparison) return jump_if_comparison(test, wanted, target);
  if (test.kind != node_kind::conjunction)
    return emit(&test, opcode::jump_if, target, in_register(test), {}, !wanted);

  const bool decisive = test.op == 0;
  const label past = out_.new_label();
  for (const node* part : test.parts) {
    const bool is_final = part == test.parts.back() || decisive == wanted;
    jump_if(*part, is_final ? wanted : decisive, is_final ? target : past);
  }
  out_.place(past);
}

void generator::jump_if_comparison(const node& test, bool wanted, label target) {
  const label past = out_.new_label();
  std::int32_t left = in_register(test[0]);
  const std::int32_t carried = test.parts.size() > 2 ? take() : 0;
  for (const node* link : std::span{test.parts}.subspan(1)) {
    const temporaries scratch{*this};
    const bool is_last = link == test.parts.back();
    const label to = is_last || !wanted ? target : past;
    const bool if_not = !is_last || !wanted;
    const std::int32_t right = as_operand((*link)[0]);
    const auto op = static_cast<comparison>(link->op);
    if (op <= comparison::not_equal) {
      emit(link, opcode_after(opcode::jump_if_less, std::min(op, comparison::equal)), to, left,
           right, if_not != (op == comparison::not_equal));
    } else {
      const std::int32_t holds = take();
      emit(link, opcode::compare, holds, left, right, link->op);
      emit(link, opcode::jump_if, to, holds, {}, if_not);
    }
    if (!is_last) move(link, left = carried, right);
  }
  out_.place(past);
}

void generator::collection(const node& at, std::span<node* const> items, node_kind kind,
                           std::int32_t to) {
  const auto is_constant = [](const node* item) { return item->kind == node_kind::constant; };
  if (kind == node_kind::tuple && std::ranges::all_of(items, is_constant)) {
    std::vector<value> constants;
    constants.reserve(items.size());
    for (const node* item : items) constants.push_back(item->constant);
    return move(&at, to, constant(value::list(constants)));
  }
  const std::size_t plain =
      std::min(static_cast<std::size_t>(std::ranges::find_if(items, &is_starred) - items.begin()),
               most_at_once);
  const std::int32_t first = scratch_for(to);
  for (std::size_t index = 0; index < plain; ++index)
    evaluate(*items[index], index == 0 ? first : take());
  const bool is_whole = plain == items.size();
  const opcode make = kind == node_kind::dict                ? opcode::make_dict
                      : kind == node_kind::tuple && is_whole ? opcode::make_tuple
                                                             : opcode::make_list;
  emit(&at, make, is_whole ? to : first, first, size_of(items.first(plain)));
  if (is_whole) return;
  add_entries(at, items.subspan(plain), kind == node_kind::dict, first);
  kind == node_kind::tuple ? emit(&at, opcode::to_tuple, to, first) : move(&at, to, first);
}

void generator::add_entries(const node& at, std::span<node* const> items, bool is_dict,
                            std::int32_t to) {
  for (; !items.empty(); items = items.subspan(is_dict ? 2 : 1)) {
    const temporaries scratch{*this};
    const node& next = *items[0];
    if (is_dict) {
      const std::int32_t key = as_operand(next);
      emit(&at, opcode::set_item, in_register(*items[1]), to, key);
    } else {
      emit(&at, opcode::append, to, in_register(is_starred(&next) ? next[0] : next), {},
           is_starred(&next));
    }
  }
}

void generator::call(const node& at, std::int32_t to) {
  const std::span<node* const> arguments = std::span{at.parts}.subspan(1);
  const auto plain = arguments.first(static_cast<std::size_t>(
      std::ranges::find(arguments, node_kind::keyword, &node::kind) - arguments.begin()));
  const bool spreads = std::ranges::any_of(plain, &is_starred);
  const std::int32_t callee = scratch_for(to);
  std::uint16_t mode = spreads ? call_has_spread : 0;
  if (const node& named = at[0]; named.kind == node_kind::attribute && !spreads) {
    const std::int32_t owner = is_in_register(named[0]) ? in_register(named[0]) : callee;
    if (owner == callee) evaluate(named[0], callee);
    take();
    emit(&named, opcode::load_method, callee, owner, constant(named.text));
    mode = call_has_receiver;
  } else {
    evaluate(named, callee);
  }
  if (spreads && plain.size() == 1) {
    in_temporary((*plain[0])[0]);
  } else if (spreads) {
    const std::int32_t all = take();
    const temporaries scratch{*this};
    collection(at, plain, node_kind::list, all);
  } else {
    for (const node* argument : plain) in_temporary(*argument);
  }
  std::vector<value> names;
  for (const node* keyword : arguments.subspan(plain.size())) {
    in_temporary((*keyword)[0]);
    names.emplace_back(keyword->text);
  }
  if (!names.empty()) {
    move(&at, take(), constant(value::list(names)));
    mode |= call_has_names;
  }
  emit(&at, opcode::call, to, callee, top_ - callee - 1, mode);
}

void generator::format(const node& at, std::int32_t to) {
  const std::int32_t first = take();
  std::int32_t count = 0;
  for (const node* part : at.parts) {
    if (std::cmp_equal(count, most_at_once)) {
      emit(&at, opcode::make_text, first, first, std::exchange(count, 1));
      top_ = first + 1;
    }
    evaluate(*part, count++ == 0 ? first : take());
  }
  emit(&at, opcode::make_text, to, first, count);
}

void generator::field(const node& at, std::int32_t to) {
  const std::int32_t first = scratch_for(to);
  if (at.parts[1] == nullptr && (at.op == 0 || at.op == 's')) {
    evaluate(at[0], first);
    return emit(&at, opcode::make_text, to, first, 1);
  }
  // Converted before the specification is run, as in CPython.
  if (at.parts[1] != nullptr) move(&at, first, constant(format_intrinsic()));
  const std::int32_t inspected = at.parts[1] != nullptr ? take() : first;
  if (at.op != 0) {
    const temporaries scratch{*this};
    move(&at, inspected, constant(conversion_intrinsic(static_cast<char>(at.op))));
    in_temporary(at[0]);
    emit(&at, opcode::call, at.parts[1] != nullptr ? inspected : to, inspected, 1);
  } else {
    evaluate(at[0], inspected);
  }
  if (at.parts[1] == nullptr) return;
  in_temporary(at[1]);
  emit(&at, opcode::call, to, first, 2);
}

void generator::comprehension(const node& at, std::int32_t to) {
  const std::int32_t made = scratch_for(to);
  const std::int32_t state = in_temporary(at[0][0]);
  take(2);
  emit(&at, at.parts.back()->kind == node_kind::dict ? opcode::make_dict : opcode::make_list, made,
       made, 0);
  for (const auto& [name, own] : at.opened->names) start_variable(*own, false);
  clauses(at.parts, made, state);
  for (const auto& [name, own] : at.opened->names) unbind(own->place, 1);
  move(nullptr, to, made);
}

// `state` is negative unless the first iterable is in it already.
void generator::clauses(std::span<node* const> rest, std::int32_t made, std::int32_t state) {
  const node& at = *rest[0];
  if (rest.size() == 1) return add_entries(at, at.parts, at.kind == node_kind::dict, made);
  if (!can_go_on(at)) return;
  const temporaries scratch{*this};
  const label next = out_.new_label();
  if (at.kind == node_kind::if_clause) {
    jump_if(at[0], false, next);
    clauses(rest.subspan(1), made, -1);
    return out_.place(next);
  }
  if (state < 0) {
    state = in_temporary(at[0]);
    take(2);
  }
  const std::int32_t item = loop_item(at[1]);
  emit(&at, opcode::begin_loop, {}, state);
  emit(nullptr, opcode::jump, next);
  const label body = out_.here();
  store(at[1], item, true);
  clauses(rest.subspan(1), made, -1);
  out_.place(next);
  emit(&at, opcode::next_item, body, state, item);
  unbind(state, 1);
}

}  // namespace MORTISE_NAMESPACE::script
