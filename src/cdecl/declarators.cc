// Declarators. One pass collects their steps, from the name outwards; apply() then builds the type
// from the other end. Nothing is parsed twice, so deep nesting takes linear time.
#include <algorithm>

#include "src/cdecl/parser.h"

namespace MORTISE_NAMESPACE::detail {

parser::declarator parser::read_declarator(const specifiers& given, context where) {
  declarator found{current_, nullptr, steps_.size(), parameter_types_.size(), given.extra};
  if (word() == keyword::attribute) read_attributes(found.extra);  // after a comma
  declarator_steps(found, where);
  return found;
}

void parser::push_step(const derivation& step) {
  // Each open level of nesting can have a full declarator's worth.
  if (steps_.size() > max_nesting * (depth_ + 1)) {
    fail_at(current_, errc::limit_exceeded, "types are nested more than ", max_nesting, " deep");
  }
  steps_.push_back(step);
}

// declarator: pointer* (name | "(" declarator ")")? (array | parameter-list)*
void parser::declarator_steps(declarator& found, context where) {
  const std::size_t first_pointer = steps_.size();
  while (accept('*')) pointer_step(found);
  const std::size_t after_pointers = steps_.size();

  const bool may_be_abstract = where == context::parameter || where == context::type_name;
  if (is('(')) {
    const nesting level{*this};
    advance();
    attributes inner;
    const token start = current_;
    while (word() == keyword::ignored || starts_attribute()) {
      if (word() == keyword::ignored) advance();
      read_attributes(inner);
    }
    if (may_be_abstract && (is(')') || is(token_kind::ellipsis) || starts_type(current_))) {
      parameter_list();
    } else {
      if (inner.alignment != 0 || inner.vector_size != 0 || !inner.mode.empty()) {
        fail_at(start, errc::unsupported, "an attribute that changes a type is not supported here");
      }
      if (!inner.unsupported.empty()) found.extra.unsupported = inner.unsupported;
      found.extra.of_function.add(inner.of_function);
      declarator_steps(found, where);
      expect(')');
    }
  } else if (where != context::type_name && is_name()) {
    found.at = current_;
    found.name = current_.name;
    advance();
  } else if (!may_be_abstract) {
    fail_expecting("a name");
  }

  while (is('(') || is('[')) {
    if (starts_attribute()) {
      steps_.size() == after_pointers ? read_attributes(found.extra) : type_attributes(found.extra);
      continue;
    }
    const nesting level{*this};
    const bool is_array = is('[');
    advance();
    is_array ? array_step() : parameter_list();
  }
  // The pointers were read first, but lie furthest from the name, the first of them last.
  const auto at = [this](std::size_t index) {
    return steps_.begin() + static_cast<std::ptrdiff_t>(index);
  };
  std::reverse(at(first_pointer), at(after_pointers));
  std::rotate(at(first_pointer), at(after_pointers), steps_.end());
}

// pointer: "*" (qualifier | attribute)*
void parser::pointer_step(declarator& found) {
  derivation step{type_kind::pointer};
  for (;;) {
    const keyword meaning = word();
    if (meaning == keyword::const_word || meaning == keyword::ignored ||
        meaning == keyword::atomic_word) {
      step.is_const |= meaning == keyword::const_word;
      step.is_nonnull |= current_.text == "_Nonnull";
      step.is_atomic |= meaning == keyword::atomic_word;
      advance();
    } else if (meaning == keyword::unsupported_type) {
      fail_at(current_, errc::unsupported, "'", current_.text, "' is not supported");
    } else if (starts_attribute()) {
      // Here alignment is the pointer's own, and packing is ignored.
      attributes own = found.extra;
      own.alignment = 0;
      read_attributes(own);
      step.number = std::exchange(own.alignment, found.extra.alignment);
      own.packed = found.extra.packed;
      found.extra = own;
    } else {
      return push_step(step);
    }
  }
}

// array: "[" ("static" | qualifier)* ("*" | expression)? "]"
void parser::array_step() {
  derivation step{type_kind::array};
  while (parameter_lists_ != 0 &&
         (word() == keyword::static_word || word() == keyword::const_word ||
          word() == keyword::atomic_word || word() == keyword::ignored)) {
    step.is_nonnull |= word() == keyword::static_word || current_.text == "_Nonnull";
    advance();
  }
  if (parameter_lists_ != 0 && is('*') && peek().kind == punctuator(']')) advance();
  if (!is(']')) {
    const token start = current_;
    for (const named_parameter& each : parameters_) {
      if (is_name() && each.name == start.name && peek().kind == punctuator(']'))
        step.length_parameter = each.place;
    }
    const operand length = arithmetic_.value_of(conditional_expression());
    step.has_length = !length.is_variable || parameter_lists_ == 0;
    if (step.has_length) step.number = count_of(start, length, "an array's length");
  }
  expect(']');
  push_step(step);
}

// parameter-list: "(" ("void" | (specifiers declarator?),* "..."?) ")"
void parser::parameter_list() {
  derivation step{.kind = type_kind::function, .first_parameter = parameter_types_.size()};
  const std::size_t outer_names = parameters_.size();
  ++parameter_lists_;
  if (is(')')) step.more = more_arguments::unprototyped;
  for (bool goes_on = !is(')'); goes_on; goes_on = accept(',')) {
    if (accept(token_kind::ellipsis)) {
      step.more = more_arguments::ellipsis;
      break;
    }
    const specifiers given = declaration_specifiers(context::parameter);
    declarator named = read_declarator(given, context::parameter);
    attribute_specifiers(named.extra);
    const derivation outermost = steps_.size() > named.first_step
                                     ? steps_[named.first_step]
                                     : derivation{type_kind::void_type};
    const ctype& type = apply(given, named, context::parameter);
    if (type.kind() == type_kind::void_type) {
      if (step.number == 0 && named.name == nullptr && is(')')) break;
      fail_at(named.at, errc::invalid_type, "a parameter cannot be void");
    }
    if (++step.number > max_parameters)
      fail_at(named.at, errc::limit_exceeded, "a function can have at most ", max_parameters,
              " parameters");
    parameter_types_.push_back(&as_parameter(named.at, type));
    parameter_traits& traits = parameter_traits_.emplace_back();
    traits.is_nonnull =
        outermost.is_nonnull || (named.extra.of_function.has_all_nonnull &&
                                 parameter_types_.back()->element().kind() != type_kind::function);
    // An array of one, such as jmp_buf, is a way to pass a struct by reference.
    if (type.kind() == type_kind::array && type.length() > 1) traits.length = type.length();
    if (outermost.has_length && outermost.number > 1) traits.length = outermost.number;
    if (outermost.length_parameter - step.first_parameter < step.number)
      traits.length_parameter = outermost.length_parameter - step.first_parameter;
    if (named.name == nullptr) continue;
    traits.name = named.name->name;
    parameters_.push_back({named.name, parameter_types_.back(), parameter_types_.size() - 1});
  }
  --parameter_lists_;
  parameters_.resize(outer_names);
  if (!accept(')')) fail_expecting(step.more == more_arguments::ellipsis ? "')'" : "',' or ')'");
  push_step(step);
}

// A transparent union is passed as its first member, but takes any of them.
const ctype& parser::as_parameter(const token& at, const ctype& type) {
  if (type.kind() == type_kind::array) return checked(at, names_.pointer_to(type.element()));
  if (type.kind() == type_kind::function) return checked(at, names_.pointer_to(type));
  require_usable(at, type);
  if (type.kind() != type_kind::union_type || type.members().empty() ||
      !names_.transparent_unions.contains(&type.canonical()))
    return type;
  const ctype& first = *type.members().front().type;
  if (first.size() == type.size() && (first.is_record() || first.has_elements()))
    fail_at(at, errc::unsupported, "a transparent union of aggregates is not supported");
  if (first.size() != type.size() || (!first.is_integral() && first.kind() != type_kind::pointer))
    return type;  // GCC then ignores it.
  if (first.kind() != type_kind::pointer || type.members().size() == 1) return first;
  const ctype& anything = names_.basic(scalar::none);
  return checked(
      at, names_.pointer_to(first.element().is_const() ? names_.const_of(anything) : anything));
}

// Where ms_abi is written decides which function it is for, and the compilers' rules differ.
void parser::require_one_function(const ctype& base, const declarator& found) {
  const auto own_steps = std::span{steps_}.subspan(found.first_step);
  auto functions = std::ranges::count(own_steps, type_kind::function, &derivation::kind);
  std::size_t levels = 0;  // from the name down to the first function
  while (levels < own_steps.size() && own_steps[levels].kind != type_kind::function) ++levels;
  const ctype* inner = &base;
  for (; inner->kind() == type_kind::pointer; inner = &inner->element()) levels += functions == 0;
  functions += inner->kind() == type_kind::function;
  const bool is_in_array =
      levels == 1 && !own_steps.empty() && own_steps[0].kind == type_kind::array;
  if (functions > 1 || (functions == 1 && (levels > 1 || is_in_array)))
    fail_at(found.at, errc::unsupported,
            "ms_abi is supported only on a function or a pointer to one, which returns no function "
            "pointer; use a typedef for each part");
}

const ctype& parser::apply(const specifiers& given, const declarator& found, context where) {
  const attributes& extra = found.extra;
  const bool is_derived = steps_.size() > found.first_step;
  const ctype* type = given.type;
  if (where != context::file || (given.is_typedef && extra.copies_another))
    require_supported(found.at, extra);
  if (!extra.mode.empty() && !is_derived) type = &with_mode(found.at, *type, extra.mode);
  if (extra.vector_size != 0)
    type = &checked(found.at, make_vector(*names_.type_arena, *type, extra.vector_size));

  if (extra.of_function.is_microsoft) require_one_function(*type, found);

  bool has_unused_attributes = extra.of_function != function_attributes{};
  for (; steps_.size() > found.first_step; steps_.pop_back()) {
    const derivation step = steps_.back();
    if (has_failed()) continue;
    // A parameter's outermost array is a pointer, even where its length is not a constant.
    const bool decays = where == context::parameter && step.kind == type_kind::array &&
                        steps_.size() == found.first_step + 1;
    if (step.kind == type_kind::pointer || (decays && type->kind() == type_kind::array)) {
      type = &checked(found.at, names_.pointer_to(*type));
      if (step.kind == type_kind::pointer && step.number != 0)
        type = &make_realigned(*names_.type_arena, *type, step.number);
      if (step.is_atomic) type = &atomic_of(*type);
      if (step.is_const) type = &names_.const_of(*type);
      continue;
    }
    require_usable(found.at, *type);
    if (step.kind == type_kind::function) {
      const std::span parameters =
          std::span{parameter_types_}.subspan(step.first_parameter, step.number);
      type = &checked(found.at, names_.function_of(*type, parameters, step.more));
      const bool is_declared = steps_.size() == found.first_step + 1;
      if (!has_failed()) {
        type = &with_traits(*type,
                            std::span{parameter_traits_}.subspan(step.first_parameter, step.number),
                            is_declared ? extra.of_function : function_attributes{});
      }
      has_unused_attributes &= !is_declared;
    } else if (data_of(*type).is_raised_by_atomic && !type->is_integral() &&
               type->kind() != type_kind::real) {
      fail_at(found.at, errc::unsupported,
              "GCC and Clang align an array of this _Atomic type differently");
    } else if (parameter_lists_ != 0 && type->kind() == type_kind::array && !type->is_complete()) {
      fail_at(found.at, errc::unsupported,
              "an array of arrays of variable length is not supported here");
    } else {
      type = &checked(found.at, names_.array_of(*type, step.number, step.has_length));
    }
  }
  parameter_types_.resize(found.first_parameter);
  parameter_traits_.resize(found.first_parameter);
  if (has_unused_attributes && !has_failed())
    type = &with_attributes(found.at, *type, extra.of_function);
  return !extra.mode.empty() && is_derived ? with_mode(found.at, *type, extra.mode) : *type;
}

}  // namespace MORTISE_NAMESPACE::detail
