// Compares a generated table, whose types the C++ compiler made, with the same header parsed as C.
#pragma once

#include <mortise/cdecl.h>
#include <mortise/types.h>

#include <cmath>
#include <string>

// One line for each declaration that differs.
inline std::string disagreements(const mortise::declaration_table& bound,
                                 const mortise::declarations& parsed) {
  std::string report;
  for (const mortise::declaration* ours : bound.all()) {
    if (ours->kind == mortise::declaration_kind::set_aside) continue;
    const mortise::declaration& theirs = parsed.find(ours->name).value();
    std::string fault;
    if (ours->kind != theirs.kind || ours->symbol != theirs.symbol) {
      fault = "another kind or symbol";
    } else if (const mortise::constant* value = ours->value) {
      const bool are_nans = std::isnan(value->real) && std::isnan(theirs.value->real);
      if (value->integer != theirs.value->integer || value->string != theirs.value->string ||
          (value->real != theirs.value->real && !are_nans)) {
        fault = "another value";
      }
    } else if (ours->type->fields().size() != theirs.type->fields().size() ||
               ours->type->enumerators().size() != theirs.type->enumerators().size()) {
      fault = "another count of members";
    } else {
      fault = diff(*ours->type, *theirs.type);
    }
    if (!fault.empty()) report += std::string{ours->name} + ": " + fault + '\n';
  }
  return report;
}
