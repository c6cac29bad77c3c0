// A small Lisp with a moving collector and fibers. It knows nothing of C: ffi.cc gives it an FFI.
//
// Mortise's `state` layer supplies its lock, its globals and each fiber's frames.
#pragma once

#include <mortise/base/messages.h>
#include <mortise/state.h>

#include <deque>
#include <functional>
#include <list>
#include <memory>
#include <span>
#include <string>
#include <variant>
#include <vector>

namespace tiny {

using mortise::result;

struct object;
struct stack;
struct syntax;

// Any allocation can move every object. So code refers to a value through a `handle` to a cell that
// the collector updates.
using cell = std::variant<std::monostate, bool, std::int64_t, double, object*>;
using handle = cell*;
using native = std::function<result<handle>(stack& on, std::span<const handle> arguments)>;

struct list {
  std::vector<cell> items;
};
struct record {
  std::vector<std::pair<std::string, cell>> fields;
};
struct closure {
  const syntax* code;
  cell outer;  // a record of the enclosing function's variables, or nil
};

struct object {
  // A mortise::value is a C value. The VM only holds it, and gives calls of it to `call_foreign`.
  std::variant<std::string, list, record, closure, native, mortise::value> held;
  object* moved_to = nullptr;
};

// Null unless the value is an object that holds a T. The pointer is valid until the next
// allocation.
template <class T>
T* as(handle given) {
  object* const* const found = std::get_if<object*>(given);
  return found != nullptr ? std::get_if<T>(&(*found)->held) : nullptr;
}

class machine;

// The values that one fiber or callback is using. Each stack is a root while it exists.
struct stack {
  explicit stack(machine& owner);
  stack(const stack&) = delete;
  ~stack();

  handle push(cell pushed) { return &cells.emplace_back(pushed); }
  // `held` must not refer to objects: fill it in afterwards.
  handle push_new(decltype(object::held) held);
  result<handle> call(handle callee, std::span<const handle> arguments);
  // Evaluates each expression, and returns the last one's value.
  result<handle> run(std::string_view source);

  machine& vm;
  std::deque<cell> cells;
};

// The calling thread stays attached to the machine until it is destroyed.
class machine {
 public:
  struct state_host {
    using value = cell;
  };

  machine();
  ~machine();

  void define(std::string_view name, cell item);
  void define(std::string_view name, native body);
  // A cell that is a root for as long as the result lives. Any thread may destroy it.
  std::shared_ptr<cell> make_root(cell kept);
  void collect();

  bool collects_always = false;  // at every allocation, to find stale pointers
  native call_foreign;           // Its first argument is the callee.
  std::function<void()> after_collection = [] {};
  std::function<void()> before_closing = [] {};
  const mortise::basic_interpreter<state_host> interpreter;

 private:
  friend struct stack;

  const mortise::basic_attached<state_host> attached_;
  std::list<syntax> programs_;
  std::vector<stack*> stacks_;
  std::vector<std::weak_ptr<cell>> roots_;
  std::vector<std::unique_ptr<object>> objects_;
  std::size_t collects_at_ = 0;

 public:
  stack main{*this};
};

// An expression: a literal, a name, or a list of expressions.
struct syntax {
  cell number{};
  std::string text{};
  bool is_string = false;
  std::vector<syntax> parts{};
};

// builtins.cc
void define_builtins(machine& vm);
// ffi.cc
void define_ffi(machine& vm);

}  // namespace tiny
