// Linking bytecode to a module, and the module and function objects.
#include "src/eval/routine.h"

#include "src/eval/machine.h"

namespace MORTISE_NAMESPACE::eval {
namespace {

constexpr object_operations routine_operations{"routine", &mortise::detail::delete_object<routine>,
                                               nullptr, nullptr};
constexpr std::int32_t unit = sizeof(value);
static_assert(sizeof(step) == unit && sizeof(attribute_cache) == unit &&
              sizeof(field_cache) == unit);

std::int32_t linked_operand(operand_kind kind, std::int32_t given, std::int32_t at,
                            const routine& made, module& in_module) {
  switch (kind) {
    case operand_kind::reg:
    case operand_kind::pair:
    case operand_kind::triple:
    case operand_kind::span:
    case operand_kind::callee:
    case operand_kind::any:
    case operand_kind::name: return unit * (given < 0 ? ~given : given);
    case operand_kind::global:
      return unit * static_cast<std::int32_t>(in_module.slot_of(bytes_of(made.name_in(given))));
    case operand_kind::label: return unit * (given - at);
    default: return given;
  }
}

// Reading the instruction after a load_global is safe, because verified code never ends with a
// load.
bool takes_second_form(const instruction& given) {
  if (given.op == opcode::call || given.op == opcode::store_global) return given.mode != 0;
  if (given.op != opcode::load_global) return given.c < 0;
  const instruction& after = (&given)[1];
  return (after.op == opcode::get_attribute || after.op == opcode::load_method) &&
         after.a == given.a && after.b == given.a;
}

std::optional<std::int32_t> immediate_in(const instruction& given, const routine& made) {
  const bool has_form =
      (given.op >= opcode::add && given.op <= opcode::bit_xor && given.op != opcode::power) ||
      (given.op >= opcode::jump_if_less && given.op <= opcode::jump_if_equal);
  if (!has_form || given.c >= 0) return std::nullopt;
  const auto [kind, payload] = words_of(made.constants[constant_index(given.c)]);
  const auto number = static_cast<std::int32_t>(payload);
  const bool fits = kind == tag::integer && number == static_cast<std::int64_t>(payload);
  return fits ? std::optional{number} : std::nullopt;
}

}  // namespace

constexpr object_type module::type = type_for<module>();
constexpr object_type cell::type = type_for<cell>();
constexpr object_type function::type = type_for<function>();

module::module(runtime& in, std::string_view called, value extended_by) :container{type, in},
    own_name{called}, cache_key{~in.parts().modules_made++}, extension{std::move(extended_by)} {}

std::size_t module::slot_of(std::string_view global) {
  const auto [entry, is_new] = slots.try_emplace(std::string{global}, globals.size());
  if (is_new) {
    globals.push_back(unbound());
    builtins.emplace_back();
  }
  return entry->second;
}

const value* module::find(std::string_view global) const {
  const auto entry = slots.find(std::string{global});
  return entry == slots.end() || is_unbound(globals[entry->second]) ? nullptr
                                                                    : &globals[entry->second];
}

void module::clear() noexcept {
  for (std::size_t slot = 0; slot < globals.size(); ++slot) {
    put(globals[slot], unbound_words);
    std::exchange(builtins[slot], {});
  }
  extension = {};
}

routine::routine(code of)
    : object{routine_operations},
      source{std::move(of)},
      info{source->name, source->file, &activation::line_of},
      attributes(source->constants.size()),
      fields(source->constants.size()),
      children(source->children.size()) {}

result<ref<routine>> routine::link(runtime& in, const code& source, module& in_module) {
  if (in_module.globals.size() + source->constants.size() > max_instructions)
    return fail(MemoryError, "the module has too many globals");
  auto made = ref<routine>::adopt(new routine{source});
  for (const value& constant : source->constants) {
    MORTISE_TRY_LET(admitted, in.admit(constant));
    made->constants.push_back(std::move(admitted));
  }
  for (const instruction& next : source->instructions) {
    const auto number = static_cast<std::size_t>(next.op);
    const auto link = [&](std::size_t which, std::int32_t given) {
      return linked_operand(opcode_table[number].operands[which], given,
                            static_cast<std::int32_t>(made->steps.size()), *made, in_module);
    };
    const std::optional<std::int32_t> immediate = immediate_in(next, *made);
    const step::form form = immediate                 ? step::third
                            : takes_second_form(next) ? step::second
                                                      : step::first;
    made->steps.push_back({static_cast<std::uint16_t>(step::forms * number + form), next.mode,
                           link(0, next.a), link(1, next.b), immediate.value_or(link(2, next.c))});
  }
  return made;
}

function::function(runtime& in, ref<routine> linked, module& of)
    : container{type, in},
      plain_argument_count{static_cast<std::int32_t>(linked->source->parameters.names.size())},
      register_count{linked->source->register_count},
      body{std::move(linked)},
      globals{&of},
      owner{ref<object>::share(&of)} {
  const parameter_list& parameters = body->source->parameters;
  if (parameters.takes_rest || parameters.keyword_only != 0) plain_argument_count = -1;
}

void function::clear() noexcept {
  plain_argument_count = -1;
  globals = nullptr;
  owner = {};
  defaults = {};
  captures = {};
}

}  // namespace MORTISE_NAMESPACE::eval
