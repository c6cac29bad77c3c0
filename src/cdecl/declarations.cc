#include <mortise/base/impl/memory.h>
#include <mortise/base/impl/system.h>
#include <mortise/cdecl/declarations.h>

#include "src/cdecl/import.h"
#include "src/cdecl/luajit_syntax.h"
#include "src/cdecl/parser.h"

namespace MORTISE_NAMESPACE {
namespace {

using detail::entry;
using detail::fail;
using detail::parser;
using detail::scope;

result<void> check_length(std::string_view text) {
  if (text.size() <= max_declaration_text) return {};
  return fail(errc::limit_exceeded, "the text has ", text.size(), " bytes, and the most is 64 MiB");
}

template <class Change>
result<void> all_or_nothing(scope& names, Change change) {
  const detail::os::fork_delay delay;
  const std::scoped_lock held{names.lock};
  names.begin_change();
  result<void> done = detail::unless_out_of_memory(change);
  done ? names.end_change() : names.roll_back();
  return done;
}

template <class Question>
auto ask(scope& names, std::string_view text, Question question) -> decltype(question()) {
  MORTISE_TRY(check_length(text));
  const detail::os::fork_delay delay;
  const std::scoped_lock held{names.lock};
  names.begin_question();
  auto answer = detail::unless_out_of_memory(question);
  if (!answer) names.roll_back();
  return answer;
}

// What "name" or "struct name" is bound to, if the text is no more than that.
const entry* look_up(scope& names, std::string_view text) {
  detail::lexer reader{names, text, {}};
  detail::token words[3];
  for (detail::token& word : words) reader.next(word);
  const auto is_name = [](const detail::token& word) {
    return word.kind == detail::token_kind::identifier;
  };
  if (is_name(words[0]) && words[1].kind == detail::token_kind::end)
    return scope::meaning_of(*words[0].name);
  if (!is_name(words[0]) || !is_name(words[1]) || words[2].kind != detail::token_kind::end)
    return nullptr;
  const entry* const tag = words[1].name->tag;
  return tag != nullptr && tag->name == detail::concat(words[0].text, ' ', words[1].text) ? tag
                                                                                          : nullptr;
}

result<const declaration&> unless_set_aside(const scope& names, const entry& found) {
  // A typedef can come before the definition that fails.
  const std::string_view reason =
      found.type != nullptr ? names.why_unusable(*found.type) : found.reason;
  if (reason.empty()) return found;
  return fail(errc::unsupported, "'", found.name, "' was set aside: ", reason);
}

}  // namespace

declarations::declarations(target machine) : scope_{new scope{machine}} {}

declarations::~declarations() { delete scope_; }

result<declarations> declarations::parse(std::string_view text, target machine) {
  declarations made{machine};
  MORTISE_TRY(made.add(text));
  return made;
}

result<declarations> declarations::import(std::string_view header, const import_options& options) {
  declarations made;
  MORTISE_TRY(made.add_headers({std::string{header}}, options));
  return made;
}

result<void> declarations::add(std::string_view text, std::string_view file, bool overrides) {
  MORTISE_TRY(check_length(text));
  return all_or_nothing(*scope_, [&] {
    if (overrides) scope_->allow_overriding();
    return parser{*scope_, text, file}.read_declarations();
  });
}

result<const declaration&> declarations::add_prototype(std::string_view text,
                                                       std::string_view file) & {
  MORTISE_TRY(check_length(text));
  const entry* function = nullptr;
  MORTISE_TRY(all_or_nothing(*scope_, [&]() -> result<void> {
    parser reader{*scope_, text, file};
    if (result<void> read = reader.read_declarations(); !read) return read;
    function = reader.last_function();
    if (function == nullptr) return fail(errc::invalid_argument, "this text declares no function");
    if (auto usable = unless_set_aside(*scope_, *function); !usable)
      return std::move(usable).error();
    return {};
  }));
  return *function;
}

result<void> declarations::add_headers(const std::vector<std::string>& headers,
                                       const import_options& options) {
  // Before forks are delayed: musl's wordexp() forks to split $CC.
  MORTISE_TRY_LET(compiler, detail::c_compiler::configure(options, scope_->machine));
  return all_or_nothing(*scope_, [&] { return import_headers(*scope_, headers, compiler); });
}

result<std::string> declarations::from_luajit(std::string_view text,
                                              std::span<const text_parameter> parameters) {
  MORTISE_TRY(check_length(text));
  const detail::os::fork_delay delay;
  const std::scoped_lock held{scope_->lock};
  return detail::unless_out_of_memory([&] { return translate_luajit(*scope_, text, parameters); });
}

const constant* declarations::member_constant(const ctype& record, std::string_view name) const& {
  const detail::os::fork_delay delay;
  const std::scoped_lock held{scope_->lock};
  const auto found = scope_->member_constants.find({&record.canonical(), name});
  return found != scope_->member_constants.end() ? found->second : nullptr;
}

result<const declaration&> declarations::find(std::string_view name) const& {
  return ask(*scope_, name, [&]() -> result<const declaration&> {
    const entry* const found = look_up(*scope_, name);
    if (found == nullptr) return fail(errc::not_found, "'", name, "' is not declared");
    return unless_set_aside(*scope_, *found);
  });
}

result<const ctype&> declarations::type(std::string_view name) const& {
  return ask(*scope_, name, [&]() -> result<const ctype&> {
    if (const entry* const found = look_up(*scope_, name)) {
      MORTISE_TRY_LET(usable, unless_set_aside(*scope_, *found));
      return *usable.type;
    }
    std::string key{name};
    if (const auto known = scope_->known_types.find(key); known != scope_->known_types.end())
      return *known->second;
    MORTISE_TRY_LET(parsed, parser{*scope_, name, "<type>"}.read_type_name());
    scope_->known_types.emplace(std::move(key), &parsed);
    return parsed;
  });
}

result<const constant&> declarations::evaluate(std::string_view expression) const& {
  return ask(*scope_, expression, [&]() -> result<const constant&> {
    if (const entry* const found = look_up(*scope_, expression)) {
      MORTISE_TRY_LET(usable, unless_set_aside(*scope_, *found));
      if (usable.value != nullptr) return *usable.value;
    }
    std::string key{expression};
    if (const auto known = scope_->known_values.find(key); known != scope_->known_values.end())
      return *known->second;
    MORTISE_TRY_LET(value, parser{*scope_, expression, "<expression>"}.read_constant());
    return *scope_->known_values.emplace(std::move(key), &scope_->keep(value)).first->second;
  });
}

std::vector<const declaration*> declarations::all() const& {
  const detail::os::fork_delay delay;
  const std::scoped_lock held{scope_->lock};
  return scope_->all();
}

}  // namespace MORTISE_NAMESPACE
