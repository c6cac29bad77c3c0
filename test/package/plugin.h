// What a shared object with hidden visibility offers to the test.
#pragma once

#include <mortise/mortise.h>

struct tree {
  tree* left;
  unsigned colour : 1, height : 7;
  double weight;
};
MORTISE_STRUCT(tree, left, colour, height, weight);

struct plugin {
  const mortise::ctype& (*described)();
  mortise::declarations (*parse)(const char* text);
  bool (*compatible)(const mortise::ctype& a, const mortise::ctype& b);
  // With a left child, which only the result keeps alive.
  mortise::cdata (*make_tree)(const mortise::ctype& type);
  // Through a checked call of a function that takes a `tree*`.
  mortise::result<mortise::value> (*left_height)(const mortise::cdata& root);
  // That same function, for the other object to call.
  mortise::function (*bind_left_height)();
  mortise::result<mortise::value> (*call)(const mortise::function& bound,
                                          const mortise::value& argument);
  mortise::result<void> (*raise_left)(const mortise::cdata& root);
  // Makes an interpreter, a callback and a call, and keeps none of them.
  bool (*use_everything)();
};
