// The tree of a source. Operators in a row, and `elif`s, are flat, so its depth is its nesting.
#pragma once

#include <cstdint>
#include <deque>
#include <string_view>
#include <vector>

#include "src/script/compiler/source.h"

namespace MORTISE_NAMESPACE::script {

// Each with its parts, in the order in which they run. One marked ? may be null.
enum class node_kind : std::uint8_t {
  constant,
  huge_integer,
  name,           // its `op` is a name_use
  tuple,          // items...
  list,           // items...
  dict,           // keys and items by turns
  starred,        // operand
  unary,          // operand
  arithmetic,     // first, link...
  comparison,     // first, link...
  link,           // operand
  conjunction,    // operands...; `op` is 1 for `and`, and 0 for `or`
  conditional,    // test, if true, if false
  call,           // callee, arguments..., keywords...
  keyword,        // argument
  attribute,      // owner
  subscript,      // owner, key
  slice,          // start?, stop?, step?
  format,         // constants and fields
  field,          // operand, specification?; `op` is the letter of its conversion, or 0
  comprehension,  // clauses..., a list or dict of one entry
  for_clause,     // iterable, target
  if_clause,      // test
  function,       // body, parameters...; the body of a lambda is an expression
  parameter,      // default?; `op` is a parameter_role

  block,       // statements...
  expression,  // operand
  assign,      // operand, targets...; also `def` and `import`; `op` is 1 if it is annotated
  augmented,   // target, operand
  annotation,  // name
  delete_,     // target
  pass,
  break_,
  continue_,
  return_,      // operand?
  raise,        // exception?, cause?
  assert_,      // test, message?
  global,       // names...
  nonlocal,     // names...
  import,       // an expression: the module that `text` names
  import_from,  // import, then a keyword for each name, whose part is its target
  if_,          // tests and bodies by turns, else?
  while_,       // test, body, else?
  for_,         // iterable, target, body, else?
  try_,         // body, else?, handlers...
  handler,      // class?, name?, body
  finally,      // body, final body
};

enum name_use : std::uint8_t { loads, stores, deletes };
enum parameter_role : std::uint8_t { positional, keyword_only, the_rest };

struct variable;
struct scope;

struct node {
  node& operator[](std::size_t index) const noexcept { return *parts[index]; }

  node_kind kind;
  position where;
  std::vector<node*> parts{};
  std::uint8_t op = 0;
  std::string_view text{};
  value constant{};

  // The resolver's.
  variable* meaning = nullptr;  // of a name; null for a global
  bool may_be_unbound = false;
  scope* opened = nullptr;  // by a function or a comprehension
};

// Gives a block. Its nodes live in `nodes`, and their texts in `from`.
node& parse(source& from, std::deque<node>& nodes);

}  // namespace MORTISE_NAMESPACE::script
