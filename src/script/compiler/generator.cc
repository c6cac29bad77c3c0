// Frames, registers and variables.
#include "src/script/compiler/generator.h"

#include <algorithm>

namespace MORTISE_NAMESPACE::script {
namespace {

std::span<node* const> parameters_in(const node* definition) {
  return definition != nullptr ? std::span{definition->parts}.subspan(1) : std::span<node* const>{};
}

parameter_list parameters_of(const node* definition) {
  parameter_list made;
  for (const node* each : parameters_in(definition)) {
    made.takes_rest = each->op == the_rest;
    made.keyword_only += each->op == keyword_only;
    if (!made.takes_rest) made.names.emplace_back(each->text);
  }
  return made;
}

bool is_docstring(const node& statement) {
  return statement.kind == node_kind::expression && statement[0].kind == node_kind::constant &&
         is_text(statement[0].constant);
}

}  // namespace

generator::generator(unit& shared, const scope& own, const node* definition, generator* outer)
    : unit_{shared},
      scope_{own},
      definition_{definition},
      out_{definition != nullptr ? std::string{definition->text} : "<module>",
           parameters_of(definition), shared.from.file(),
           definition != nullptr ? definition->where.line : 0},
      first_temporary_{static_cast<std::int32_t>(own.variables.size())},
      top_{static_cast<std::int32_t>(parameters_in(definition).size())},
      register_count_{top_},
      protected_from_{out_.here()} {
  take(own.variables.size() - parameters_in(definition).size());
  for (const variable* captured : own.captures) {
    const bool is_outers = captured->frame == &outer->scope_;
    out_.capture({is_outers, is_outers ? captured->place : outer->capture_of(*captured)});
  }
}

std::optional<code> generator::run(const node& body) && {
  for (const auto& [name, own] : scope_.names) {
    if (own != nullptr && own->frame == &scope_)
      start_variable(*own, std::cmp_less(own->place, parameters_in(definition_).size()));
  }
  if (body.kind != node_kind::block) {
    emit(&body, opcode::return_, {}, {}, as_operand(body));
  } else {
    for (const node* next : body.parts) {
      if (definition_ == nullptr || next != body.parts[0] || !is_docstring(*next)) statement(*next);
    }
    emit(has_line_ ? nullptr : definition_, opcode::return_, {}, {}, constant({}));
  }
  if (register_count_ > max_registers)
    unit_.from.report(body.where, concat("a function can hold at most ", max_registers,
                                         " variables and arguments at once"));
  if (!can_go_on(body)) return std::nullopt;
  result<code> made = std::move(out_).finish();
  if (made) return *std::move(made);
  unit_.from.report(body.where, made.error().message(), SystemError);
  return std::nullopt;
}

std::int32_t generator::take(std::size_t count) {
  const std::int32_t first = top_;
  top_ += static_cast<std::int32_t>(count);
  if (top_ > register_count_) out_.new_registers(top_ - std::exchange(register_count_, top_));
  return first;
}

void generator::emit(const node* at, opcode op, operand a, operand b, operand c,
                     std::uint16_t mode) {
  has_line_ |= at != nullptr;
  unit_.instructions_left -= unit_.instructions_left != 0;
  out_.at_line(at != nullptr ? at->where.line : 0);
  out_.emit(op, a, b, c, mode);
}

void generator::unbind(std::int32_t first, std::int32_t count) {
  if (count > 0) emit(nullptr, opcode::unbind, {}, first, count);
}

// So that no leftover keeps alive what the program has let go of.
void generator::clear_temporaries() {
  constexpr std::int32_t most = 64;
  unbind(top_, std::min(register_count_ - top_, most));
}

bool generator::can_go_on(const node& at) {
  if (unit_.instructions_left == 0) unit_.from.report(at.where, "the source makes too much code");
  return unit_.from.can_nest(at.where);
}

void generator::start_variable(const variable& own, bool has_value) {
  if (!has_value && (own.is_captured || own.may_be_read_unbound)) unbind(own.place, 1);
  if (own.is_captured) emit(nullptr, opcode::make_cell, own.place);
}

bool generator::is_in_register(const node& name) const noexcept {
  return name.kind == node_kind::name && name.meaning != nullptr && !name.meaning->is_captured;
}

std::int32_t generator::capture_of(const variable& outer) const {
  return static_cast<std::int32_t>(std::ranges::find(scope_.captures, &outer) -
                                   scope_.captures.begin());
}

void generator::load_name(const node& name, std::int32_t to) {
  const variable* const meant = name.meaning;
  if (meant == nullptr) return emit(&name, opcode::load_global, to, constant(name.text));
  if (is_in_register(name)) return move(&name, to, in_register(name));
  const bool is_own = meant->frame == &scope_;
  emit(&name, is_own ? opcode::load_cell : opcode::load_capture, to,
       is_own ? meant->place : capture_of(*meant), constant(name.text));
}

void generator::store_name(const node* at, const node& name, std::int32_t from, bool empties) {
  const variable* const meant = name.meaning;
  if (meant == nullptr)
    return emit(at, opcode::store_global, from, constant(name.text), {}, empties);
  if (is_in_register(name)) return move(at, meant->place, from);
  const bool is_own = meant->frame == &scope_;
  emit(at, is_own ? opcode::store_cell : opcode::store_capture, from,
       is_own ? meant->place : capture_of(*meant));
}

// With no node, as at the end of a handler, the name need not have a value.
void generator::delete_name(const node* at, const node& name) {
  const temporaries scratch{*this};
  if (is_in_register(name))
    return emit(at, opcode::unbind, {}, at != nullptr ? in_register(name) : name.meaning->place, 1);
  const std::int32_t nothing = take();
  if (name.meaning != nullptr) {
    if (at != nullptr) load_name(name, nothing);
    unbind(nothing, 1);
    return store_name(at, name, nothing, false);
  }
  if (at == nullptr) {
    move(at, nothing, constant({}));
    store_name(at, name, nothing, true);
  }
  emit(at, opcode::delete_global, {}, constant(name.text));
}

void generator::make_function(const node& at, std::int32_t to) {
  const std::int32_t first = scratch_for(to);
  std::int32_t count = 0;
  for (const node* parameter : parameters_in(&at)) {
    const node* const preset = parameter->parts[0];
    if (parameter->op == the_rest || (preset == nullptr && count == 0)) continue;
    const std::int32_t place = count++ == 0 ? first : take();
    preset != nullptr ? evaluate(*preset, place) : unbind(place, 1);
  }
  auto known = unit_.functions.find(&at);
  if (known == unit_.functions.end()) {
    std::optional<code> made = generator{unit_, *at.opened, &at, this}.run(at[0]);
    if (!made) return;
    known = unit_.functions.emplace(&at, *std::move(made)).first;
  }
  emit(&at, opcode::make_function, out_.child(known->second), first, count);
  move(&at, to, first);
}

}  // namespace MORTISE_NAMESPACE::script
