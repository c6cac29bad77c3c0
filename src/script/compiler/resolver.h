// Finds what each name means, and where a local may have no value yet.
#pragma once

#include <deque>
#include <map>
#include <string_view>
#include <vector>

#include "src/script/compiler/syntax.h"

namespace MORTISE_NAMESPACE::script {

struct variable {
  const scope* frame;  // the function or module whose register it has
  std::int32_t place;
  bool is_captured = false;
  bool is_deleted = false;
  bool may_be_read_unbound = false;
};

// Of a module, a function or a comprehension. The last runs in the frame around it.
struct scope {
  scope* outer;
  scope* frame;
  // Null for one that is declared global.
  std::map<std::string_view, variable*> names{};
  // In a frame's scope, by place, with those of its comprehensions. The parameters come first.
  std::deque<variable> variables{};
  std::vector<variable*> captures{};
};

// Gives the module's scope. They all live in `scopes`.
scope& resolve(source& from, node& module, std::deque<scope>& scopes);

}  // namespace MORTISE_NAMESPACE::script
