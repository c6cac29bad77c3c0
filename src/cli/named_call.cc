#include "src/cli/named_call.h"

#include <algorithm>
#include <charconv>

#include "src/cli/arguments.h"

namespace MORTISE_NAMESPACE::cli {
namespace {

bool is_prototype(std::string_view text) {
  return text.find_first_of("( \t\n") != std::string_view::npos;
}

const declaration& function_named(const std::string& name, declarations& known) {
  if (is_prototype(name)) return known.add_prototype(name, "prototype").value();
  const result<const declaration&> found = known.find(name);
  if (!found && found.error().code() == errc::not_found) {
    throw exception{messages::fail(errc::not_found, found.error().message(),
                                   "; give its whole prototype, or its header with -i")};
  }
  if (found.value().kind != declaration_kind::function && found->kind != declaration_kind::macro &&
      found->kind != declaration_kind::macro_value)
    throw exception{messages::fail(errc::type_mismatch, "'", name, "' is not a function")};
  return *found;
}

// Empty unless the function is like execl, or like printf with a format that is given and valid.
std::vector<conversion> conversions_for(const function& called, std::span<const operand> words) {
  const function_traits& traits = called.type().traits();
  if (traits.format == format_style::none || is_scanf(traits.format) ||
      traits.format_parameter >= words.size())
    return {};
  if (traits.format == format_style::strings) {
    const std::size_t others = traits.format_parameter + traits.sentinel_from_end + 2;
    return {words.size() - std::min(others, words.size()), {.kind = conversion_kind::string}};
  }
  std::vector<conversion> found(words.size());
  found.resize(
      std::min(found.size(),
               read_format(words[traits.format_parameter].word, traits.format, found).value_or(0)));
  return found;
}

// Takes a decimal number from the start of `text`.
std::optional<std::size_t> take_count(std::string_view& text) {
  std::size_t count = 0;
  const auto [end, failure] = std::from_chars(text.begin(), text.end(), count);
  text = {end, text.end()};
  return failure == std::errc{} ? std::optional{count} : std::nullopt;
}

const ctype* pointee_of(const ctype* parameter) {
  return parameter != nullptr && parameter->kind() == type_kind::pointer ? &parameter->element()
                                                                         : nullptr;
}

value make_buffer(const std::string& word, const ctype* parameter) {
  std::string_view rest = word;
  const std::optional<std::size_t> count = take_count(rest);
  if (!count || !rest.empty()) throw usage_error{"--buffer needs a count, not '" + word + "'"};
  const ctype* const pointee = pointee_of(parameter);
  if (parameter != nullptr && pointee == nullptr) {
    throw exception{messages::fail(errc::type_mismatch, parameter->name(),
                                   " is no pointer, so it takes no buffer")};
  }
  const bool is_bytes = pointee == nullptr || pointee->kind() == type_kind::void_type;
  return cdata::make(array_of(is_bytes ? type_of<char>() : *pointee, *count).value()).value();
}

}  // namespace

call_sequence::call_sequence(const options& given) {
  const auto is_then = [](const operand& each) { return each.form == operand::kind::then; };
  const auto needs_name = [] {
    return usage_error{"this needs a library, and a function's name or prototype"};
  };
  if (given.operands.empty() || given.operands[0].form != operand::kind::word) throw needs_name();
  for (auto before = given.operands.begin(); before != given.operands.end();) {
    const auto end = std::find_if(before + 1, given.operands.end(), is_then);
    if (before + 1 == end || before[1].form != operand::kind::word) throw needs_name();
    words_.emplace_back(before + 1, end);
    before = end;
  }
  known_ = read_declarations(given);
  // A wrong name is reported before anything is called.
  for (const std::span<const operand> words : words_) {
    const std::string& name = words[0].word;
    function_named(is_prototype(name) ? name : name.substr(0, name.find('@')), known_);
  }
  opened_ = library::open(given.operands[0].word).value();
}

value call_sequence::from_earlier(const std::string& place, const ctype* parameter) const {
  std::string_view rest = place;
  const std::size_t call = take_count(rest).value_or(0);
  if (call == 0 || call > made_.size() || (!rest.empty() && rest[0] != '.'))
    throw usage_error{"--from needs the number of an earlier call, as in 1 or 1.2, not '" + place +
                      "'"};
  const made_call& earlier = made_[call - 1];
  // For a macro, or after `...`, a number's type matters too.
  if (rest.empty() && parameter == nullptr && earlier.returns->is_arithmetic())
    return c_values<builtin_host>::typed_cast(earlier.returns, earlier.returned).value();
  if (rest.empty()) return earlier.returned;
  rest.remove_prefix(1);
  const std::size_t position = take_count(rest).value_or(0);
  if (position == 0 || position > earlier.arguments.size() || !rest.empty())
    throw usage_error{"--from " + place + ": that call has no such argument"};

  // An output of one item stands for that item, wherever its address would not do.
  const value& argument = earlier.arguments[position - 1];
  const result<cdata> data = cdata::from(argument.inspect());
  if (!data || parameter == nullptr || data->length() > 1) return argument;
  const value item = (data->length() == 1 ? data->get(0) : data->load()).value();
  const bool is_handle = item.kind() == value_kind::pointer && cdata::make(*parameter, item);
  return is_handle || parameter->kind() != type_kind::pointer ? item : argument;
}

// A variable or a macro that is not constant, such as `stdout`. Where text would do, it is text.
std::optional<value> call_sequence::read_symbol(const std::string& name,
                                                const ctype* parameter) const {
  const result<const declaration&> found = known_.find(name);
  if (!found || (parameter != nullptr && takes_text(*parameter))) return std::nullopt;
  if (found->kind == declaration_kind::variable)
    return opened_->variable(name, *found->type).value().load().value();
  if (found->kind != declaration_kind::macro_value) return std::nullopt;
  const value now = opened_->function(name, *found->type).value()().value();
  const ctype* const pointee = pointee_of(parameter);
  const bool initialises = now.kind() == value_kind::data && pointee != nullptr;
  return initialises ? cdata::make(*pointee, now).value() : now;
}

value call_sequence::read_operand(const operand& given, const ctype* parameter) const {
  switch (given.form) {
    case operand::kind::text: return read_text(parameter, given.word);
    case operand::kind::buffer: return make_buffer(given.word, parameter);
    case operand::kind::new_data: return cdata::make(known_.type(given.word).value()).value();
    default: return from_earlier(given.word, parameter);
  }
}

named_call call_sequence::read_next(backend wanted) {
  const std::string& name = words_[made_.size()][0].word;
  const std::span<const operand> words = words_[made_.size()].subspan(1);
  const std::size_t version =
      is_prototype(name) ? name.size() : std::min(name.find('@'), name.size());
  const declaration& declared = function_named(name.substr(0, version), known_);
  named_call next{
      opened_->function(std::string{declared.name} + name.substr(version), *declared.type, wanted)
          .value(),
      {}};

  const std::span<const ctype* const> parameters = next.called.type().parameters();
  const std::vector<conversion> formatted = conversions_for(next.called, words);
  const auto read = [&](const operand& given, std::size_t index) {
    const ctype* const parameter = index < parameters.size() ? parameters[index] : nullptr;
    const std::size_t extra = index - parameters.size();
    if (given.form != operand::kind::word) return read_operand(given, parameter);
    if (parameter != nullptr || declared.kind != declaration_kind::function) {
      if (const std::optional<value> named = read_symbol(given.word, parameter)) return *named;
    }
    if (parameter != nullptr) return read_argument(*parameter, given.word, known_);
    if (declared.kind != declaration_kind::function) return read_macro_argument(given.word, known_);
    return extra < formatted.size() ? read_formatted(formatted[extra], given.word, known_)
                                    : read_extra_argument(given.word, known_);
  };
  for (const operand& given : words) {
    const std::size_t index = next.arguments.size();
    try {
      next.arguments.push_back(read(given, index));
    } catch (const exception& failure) {
      throw exception{
          error_in_argument(failure.error(), index).prefixed(next.called.name() + ": ")};
    }
    const ctype* const parameter = index < parameters.size() ? parameters[index] : nullptr;
    const ctype* const pointee = pointee_of(parameter);
    const result<cdata> data = cdata::from(next.arguments.back().inspect());
    if (data && !data->is_read_only() &&
        (parameter == nullptr || (pointee != nullptr && !pointee->is_const())) &&
        (given.form != operand::kind::word ||
         (parameter != nullptr && is_json_for_pointee(*parameter, given.word))))
      next.outputs.push_back(index);
  }
  return next;
}

value call_sequence::make(const named_call& next) {
  clear_saved_errors();
  made_.push_back({next.arguments, next.called.call(next.arguments).value(), next.returns()});
  return made_.back().returned;
}

}  // namespace MORTISE_NAMESPACE::cli
