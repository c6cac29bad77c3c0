#include "test/package/plugin.h"

using namespace mortise;

namespace {

unsigned left_height_of(const tree* root) { return root->left->height; }

cdata make_tree(const ctype& type) {
  cdata root = cdata::make(type).value();
  cdata left = cdata::make(type).value();
  left.set("height", 41).value();
  root.set("left", left).value();
  return root;
}

function bind_left_height() {
  return function::from_address(reinterpret_cast<void*>(&left_height_of),
                                type_of<decltype(left_height_of)>())
      .value();
}

result<value> call(const function& bound, const value& argument) { return bound(argument); }

result<value> left_height(const cdata& root) { return bind_left_height()(root); }

result<void> raise_left(const cdata& root) {
  return root.get("left").value().as<cpointer>().value().contents().value().set("height", 42);
}

bool use_everything() {
  const interpreter interp = interpreter::create().value();
  const attached scope = interp.attach().value();
  const callback<int(int)> twice{[](int number) { return 2 * number; }};
  const function bound = function::from_address(twice.address(), twice.type()).value();
  return bound(21).value().as<int>().value() == 42 && !bound(0.5);
}

}  // namespace

extern "C" [[gnu::visibility("default")]] const plugin offered{
    &type_of<tree>, [](const char* text) { return declarations::parse(text).value(); },
    &compatible,    &make_tree,
    &left_height,   &bind_left_height,
    &call,          &raise_left,
    &use_everything};
