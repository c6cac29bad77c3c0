// Builds the wrapper of a macro, for one list of argument types. What the first wrapper that
// compiles shows of the macro decides whether another is needed.
#include <algorithm>
#include <sstream>

#include <mortise/base/impl/failure.h>

#include "src/cdecl/expansion_rules.h"
#include "src/cdecl/macro_source.h"
#include "src/cdecl/wrapper_build.h"
#include "src/cdecl/wrapper_types.h"

namespace MORTISE_NAMESPACE::detail {
namespace {

constexpr std::size_t most_objects_mixed = 3;

// GCC has no options that make errors of just these.
constexpr std::string_view fatal_warnings[] = {"comparison between pointer and integer",
                                               "pointer/integer type mismatch",
                                               "excess elements in", "initializer-string for"};

// In the order to try them. C's own meaning of the arguments comes first.
std::vector<macro_attempt> first_attempts(const definition& macro, const wrapper_request& request) {
  if (request.initialised != nullptr && request.arguments.empty())
    return {{.is_at_file_scope = true}, {}};
  const auto objects = static_cast<std::size_t>(std::ranges::count(
      request.arguments, macro_argument::form::object, &macro_argument::given_as));
  const std::string guess{macro.literal_type};
  std::vector<macro_attempt> all{{0, guess}};
  if (objects != 0) all.push_back({~std::uint64_t{}, guess});
  for (std::uint64_t mixed = 1; objects <= most_objects_mixed && mixed + 1 < 1U << objects; ++mixed)
    all.push_back({mixed, guess});
  return all;
}

// What the cache keeps beside the wrapper.
struct macro_note {
  std::string text() const {
    std::string line = result_type + '\t';
    for (const definition* const each : shared) line += concat(each->name, ' ');
    return line;
  }
  static macro_note read(const header_source& source, const std::string& line) {
    macro_note note{line.substr(0, line.find('\t'))};
    std::istringstream names{line.substr(note.result_type.size())};
    for (std::string name; names >> name;) {
      if (const definition* const named = source.static_named(name)) note.shared.push_back(named);
    }
    return note;
  }

  std::string result_type;  // for type_described(); empty for an initialiser
  std::vector<const definition*> shared{};
};

class macro_builder {
 public:
  macro_builder(const definition& macro, const wrapper_request& request, const wrapper_build& build)
      : macro_{macro}, source_{*macro.source}, request_{request}, build_{build} {}

  result<wrapper> find_or_compile() {
    const std::optional<std::string> cached = build_.cached().find();
    MORTISE_TRY_LET(note, cached ? macro_note::read(source_, *cached) : compile_and_store());
    MORTISE_TRY_LET(needed, wrappers_of(note.shared));
    MORTISE_TRY_LET(returns,
                    is_initialiser() ? type_ref{} : type_described(source_, note.result_type));
    std::vector<type_ref> parameters;
    if (is_initialiser()) parameters.push_back(*pointer_to(returns));
    for (const macro_argument& each : request_.arguments) parameters.push_back(each.parameter);
    MORTISE_TRY_LET(signature, function_type(returns, parameters));
    return wrapper{.file = build_.cached().file(),
                   .symbol = std::string{is_initialiser() ? initialiser_entry : entry_for(returns)},
                   .signature = signature,
                   .linked_wrappers = std::move(needed)};
  }

 private:
  bool is_initialiser() const { return request_.initialised != nullptr; }

  result<std::vector<wrapper>> wrappers_of(std::span<const definition* const> shared) const {
    std::vector<wrapper> all;
    for (const definition* const each : shared) {
      result<wrapper> built = build_wrapper(*each, {request_.libraries});
      if (!built) return std::move(built).error().prefixed(concat("it uses '", each->name, "': "));
      all.push_back(*std::move(built));
    }
    return all;
  }

  // The bytes are empty if the source does not compile.
  result<compiled_wrapper> compile(const macro_attempt& attempt) const {
    MORTISE_TRY_LET(linked, wrappers_of(attempt.shared));
    MORTISE_TRY_LET(compiled, build_.compile(macro_source(macro_, request_, attempt), linked));
    for (const std::string_view warning : fatal_warnings) {
      const std::size_t at = compiled.complaints.find(warning);
      if (at != std::string::npos && !compiled.bytes.empty())
        return compiled_wrapper{{}, concat("error: ", first_line(compiled.complaints.substr(at)))};
    }
    return std::move(compiled);
  }

  error does_not_compile(std::string_view errors) const {
    std::string types;
    for (const auto& [type, form] : request_.arguments) {
      types += concat(types.empty() ? " for (" : ", ",
                      (form == macro_argument::form::value ? *type : type->element()).name(),
                      form == macro_argument::form::elements ? "[]" : "");
    }
    return fail(errc::type_mismatch, "the macro does not compile", types, types.empty() ? "" : ")",
                is_initialiser() ? " as " + request_.initialised->name() : "", ':', errors);
  }

  result<macro_note> compile_and_store() const {
    std::string errors;
    for (const macro_attempt& attempt : first_attempts(macro_, request_)) {
      MORTISE_TRY_LET(compiled, compile(attempt));
      if (!compiled.bytes.empty()) return improve_and_store(attempt, std::move(compiled.bytes));
      if (errors.empty()) errors = compiled.errors();
    }
    return does_not_compile(errors);
  }

  result<macro_note> improve_and_store(const macro_attempt& first, std::string bytes) const {
    MORTISE_TRY_LET(facts, examine_expansion(source_, expansion_in(bytes)));
    macro_note note{{}, facts.shared};
    macro_attempt better = first;
    better.shared = facts.shared;
    bool has_pointers = true;
    if (!is_initialiser()) {
      MORTISE_TRY_LET(probed, read_type_probe(source_, bytes));
      MORTISE_TRY_LET(returns, type_described(source_, probed.description));
      note.result_type = probed.description;
      has_pointers = returns->kind() == type_kind::pointer || returns->is_record();
      if (entry_for(returns) == exact_entry && !probed.is_guess)
        better.exact = spell_in(source_, returns->canonical());
    }
    // As in `sum((int[]){__VA_ARGS__})`: the callee has nowhere to leave the pointer.
    const auto can_hold_pointer = [](const macro_argument& each) {
      const ctype& type = *each.parameter;
      return !type.is_arithmetic() && !type.element().is_arithmetic();
    };
    const bool needs_lasting_literal =
        facts.points_to_literal && (has_pointers || !facts.only_passes_literals ||
                                    std::ranges::any_of(request_.arguments, can_hold_pointer));
    better.is_at_file_scope |= needs_lasting_literal;
    const error would_dangle = fail(
        errc::unsupported, "it points to a compound literal or a temporary, which would not last");
    if ((facts.names_temporary_array && has_pointers) ||
        (needs_lasting_literal && !request_.arguments.empty()))
      return would_dangle;
    if (!better.shared.empty() || better.exact != first.exact ||
        better.is_at_file_scope != first.is_at_file_scope) {
      MORTISE_TRY_LET(again, compile(better));
      // A shared constant is no constant expression.
      if (again.bytes.empty() && better.is_at_file_scope && !needs_lasting_literal) {
        better.is_at_file_scope = false;
        MORTISE_TRY_LET(in_function, compile(better));
        again = std::move(in_function);
      }
      if (again.bytes.empty())
        return needs_lasting_literal ? would_dangle : does_not_compile(again.errors());
      bytes = std::move(again.bytes);
    }
    MORTISE_TRY(build_.cached().store(std::move(bytes), note.text()));
    return note;
  }

  const definition& macro_;
  const header_source& source_;
  const wrapper_request& request_;
  const wrapper_build& build_;
};

}  // namespace

result<wrapper> build_macro(const definition& macro, const wrapper_request& request) {
  if (!macro.has_parameters && !request.arguments.empty())
    return fail(errc::argument_count, "the macro takes no arguments");
  if (request.initialised != nullptr &&
      spell_in(*macro.source, *request.initialised).find(unknown_type) != std::string::npos)
    return fail(errc::type_mismatch, "its header does not declare ", request.initialised->name());
  MORTISE_TRY_LET(build,
                  wrapper_build::begin(*macro.source, request, macro_cache_key(macro, request)));
  return macro_builder{macro, request, build}.find_or_compile();
}

}  // namespace MORTISE_NAMESPACE::detail
