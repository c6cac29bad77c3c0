// The static and inline definitions of an imported header. Their text is not parsed: the compiler
// reads it, when a wrapper is built.
#include <mortise/types/compare.h>

#include "src/cdecl/header_source.h"
#include "src/cdecl/parser.h"

namespace MORTISE_NAMESPACE::detail {

const definition& parser::begin_definition(const specifiers& given, const symbol& name,
                                           const ctype& type) {
  using form = header_item::form;
  definition& made = names_.keep(definition{
      given.is_static ? form::static_object : form::inline_function, name.name, source_->source});
  made.type = &type;
  made.is_thread_local = given.is_thread_local;
  made.is_defined = made.is_shared = type.kind() != type_kind::function;
  made.has_state = made.is_shared && !type.is_const();
  source_->definitions.push_back(&made);
  return made;
}

void parser::end_definition(const declarator& named, const ctype& type, const token& first) {
  const entry* const bound = named.name->ordinary;
  const definition* const known = bound != nullptr ? definition_in(*bound) : nullptr;
  if (source_ == nullptr || known == nullptr || has_failed()) return;

  // Only this import's own definitions may still be changed.
  definition repeated = *known;
  const auto is_own = [this](const definition& each) { return each.source == &source_->source; };
  definition& defined = is_own(*known) ? const_cast<definition&>(*known) : repeated;
  std::vector<const symbol*> uses;
  defined.text_hash = 0;
  lexer scout = lexer_.scout(first);
  token before;
  token read;
  token after;
  for (scout.next(read); read.kind != token_kind::end && read.text.data() < current_.text.data();
       before = std::exchange(read, after)) {
    scout.next(after);
    // A string may hold the header's path, which can differ between imports.
    if (read.kind != token_kind::string)
      defined.text_hash = mix_bits(defined.text_hash + scope::hash_of(read.text));
    if (word_of(read) == keyword::static_word) defined.is_shared = defined.has_state = true;
    const bool is_member = before.kind == punctuator('.') || before.kind == token_kind::arrow;
    const entry* const used =
        read.kind == token_kind::identifier && !is_member ? read.name->ordinary : nullptr;
    if (used == nullptr || used->is_typedef) continue;
    if (used->value != nullptr) {
      // A static constant is a value to us, but has an address in C.
      defined.is_shared |= used->value->kind == constant_kind::string ||
                           (before.kind == punctuator('&') && used->type->is_const());
      continue;
    }
    uses.push_back(read.name);
    const definition* const other = definition_in(*used);
    if (other != nullptr && is_own(*other) && after.kind != punctuator('('))
      const_cast<definition*>(other)->is_shared = true;
  }

  if (is_own(*known)) {
    defined.uses = names_.type_arena->copy(std::span<const symbol* const>{uses});
    defined.is_defined = true;
  } else if (known->kind == header_item::form::static_object &&
             (known->text_hash != repeated.text_hash || !compatible(*known->type, type))) {
    const std::string reason = lexer_.explain(
        named.at, concat("it has another definition at ", bound->file, ':', bound->line));
    names_.bind(*named.name, named.name->ordinary,
                set_aside_entry(named.at, names_.type_arena->copy(reason), false));
  }
}

}  // namespace MORTISE_NAMESPACE::detail
