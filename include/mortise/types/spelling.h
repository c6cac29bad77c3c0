// Writes a type as C spells it. Reached through ctype::name().
//
// These functions are templates only so that they can be defined before ctype. They are in a header
// because ctype must work without the compiled library.
#pragma once

#include <string>
#include <string_view>

#include <mortise/types/kind.h>
#include <mortise/types/target.h>

namespace MORTISE_NAMESPACE::detail {

// Nameless types that share their parts can have spellings of exponential length.
inline constexpr std::size_t longest_spelling = 4096;

// `spent` counts the characters already written outside `out`, toward longest_spelling.
template <class Type>
void spell(const Type& type, std::string declarator, std::string& out, std::size_t spent = 0);

template <class Type>
void spell_parameters(const Type& function, std::string& out, std::size_t spent = 0) {
  const char* separator = "";
  out += '(';
  for (const Type* parameter : function.parameters()) {
    out += separator;
    separator = ", ";
    if (spent + out.size() > longest_spelling) {
      out += "etc.";
      break;
    }
    spell(*parameter, {}, out, spent);
  }
  if (function.is_variadic() && !function.is_unprototyped()) out.append(separator).append("...");
  if (function.parameters().empty() && !function.is_variadic()) out += "void";
  out += ')';
}

// Appends the declaration of `declarator` as a `type`.
template <class Type>
void spell(const Type& type, std::string declarator, std::string& out, std::size_t spent) {
  const type_kind kind = type.kind();
  std::string_view name = type.declared_name();
  if (name.empty() && kind == type_kind::pointer) {
    if (type.is_const()) declarator.insert(0, declarator.empty() ? "const" : "const ");
    declarator.insert(0, 1, '*');
    return spell(type.element(), std::move(declarator), out, spent);
  }
  if (name.empty() && (kind == type_kind::array || kind == type_kind::function)) {
    const bool is_pointed_to = declarator.starts_with('*');
    if (type.convention() == calling_convention::microsoft)
      declarator.insert(0, "__attribute__((ms_abi)) ");
    if (is_pointed_to) declarator.insert(0, 1, '(').push_back(')');
    if (kind == type_kind::function) {
      spell_parameters(type, declarator, spent + out.size());
    } else {
      declarator += '[';
      if (type.is_complete()) declarator += std::to_string(type.length());
      declarator += ']';
    }
    return spell(type.element(), std::move(declarator), out, spent);
  }
  if (type.is_const()) out += "const ";
  if (!name.empty()) {
    out += name;
  } else if (kind == type_kind::vector) {
    spell(type.element(), "__attribute__((vector_size(" + std::to_string(type.size()) + ")))", out);
  } else {
    out += kind == type_kind::enumeration  ? "enum <unnamed>"
           : kind == type_kind::union_type ? "union <unnamed>"
                                           : "struct <unnamed>";
  }
  if (type.is_big_endian()) out += " (big-endian)";
  if (!declarator.empty() && !declarator.starts_with('[')) out += ' ';
  out += declarator;
}

}  // namespace MORTISE_NAMESPACE::detail
