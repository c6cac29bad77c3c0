// A second host, unlike the built-in one in every way that the concept allows. As in Lua, its
// values are indexes into a machine, which is the context; its pins are entries in a registry;
// strings are bytes; and it has no unsigned, wide or complex numbers.
#pragma once

#include <mortise/data.h>

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <variant>
#include <vector>

struct machine;

struct stack_host {
  using context = machine*;
  struct value {
    std::size_t index;
  };
  class pin {
   public:
    pin(machine* owner, int key) : owner_{owner}, key_{key} {}
    pin(pin&& other) noexcept : owner_{std::exchange(other.owner_, nullptr)}, key_{other.key_} {}
    ~pin();
    int key() const { return key_; }

   private:
    machine* owner_;
    int key_;
  };

  static mortise::datum inspect(machine* vm, const value& shown);
  static mortise::result<value> make(machine* vm, const mortise::datum& shown);
  template <class Each>
  static mortise::result<void> for_each(machine* vm, const value& list, Each&& each);
  static mortise::result<pin> make_pin(machine* vm, const value& kept);
  static mortise::result<value> pinned_value(machine* vm, const pin& kept);

  // For callbacks. An integer is callable: it multiplies its argument.
  static mortise::result<value> call(machine* vm, const value& callee,
                                     std::span<const value> arguments);
  struct callback_scope {
    explicit callback_scope(machine* owner);
    ~callback_scope();
    machine* vm;
    std::size_t height;
  };
};

struct machine {
  using cdata = mortise::basic_cdata<stack_host>;
  using string = std::shared_ptr<const std::string>;
  using table = std::vector<std::pair<std::string, stack_host::value>>;
  struct pointer {
    mortise::type_ref type;
    void* address;
    mortise::ref<mortise::region> owner;
  };
  using cell =
      std::variant<std::monostate, bool, std::int64_t, double, string, table, pointer, cdata>;

  stack_host::value push(cell pushed) {
    stack.push_back(std::move(pushed));
    return {stack.size() - 1};
  }
  stack_host::value push_string(std::string text) {
    return push(std::make_shared<const std::string>(std::move(text)));
  }
  template <class T>
  const T& at(const mortise::result<stack_host::value>& outcome) const {
    return std::get<T>(stack[outcome.value().index]);
  }

  std::map<int, cell> registry;
  int last_key = 0;
  std::deque<cell> stack;  // last, since its cdata release entries of the registry
};

inline stack_host::pin::~pin() {
  if (owner_ != nullptr) owner_->registry.erase(key_);
}

inline mortise::datum stack_host::inspect(machine* vm, const value& shown) {
  using mortise::datum;
  return std::visit(
      []<class T>(const T& held) {
        if constexpr (std::is_arithmetic_v<T>) {
          return datum::of(held);
        } else if constexpr (std::is_same_v<T, machine::string>) {
          return datum::of_string(mortise::value_kind::bytes,
                                  {held->c_str(), held->size(), nullptr, false});
        } else if constexpr (std::is_same_v<T, machine::table>) {
          return datum::of_items(!held.empty() && !held[0].first.empty());
        } else if constexpr (std::is_same_v<T, machine::pointer>) {
          return datum::of_pointer(*held.type, held.address, held.owner.get());
        } else if constexpr (std::is_same_v<T, machine::cdata>) {
          return held.inspect();
        } else {
          return datum{};
        }
      },
      vm->stack[shown.index]);
}

inline mortise::result<stack_host::value> stack_host::make(machine* vm,
                                                           const mortise::datum& shown) {
  using enum mortise::value_kind;
  if (shown.is_wide || shown.kind == complex) {
    return mortise::error{mortise::errc::out_of_range, "the machine has no such number"};
  }
  switch (shown.kind) {
    case boolean: return vm->push(shown.integer != 0);
    case integer: return vm->push(shown.integer);
    case real: return vm->push(shown.real);
    case data: return vm->push(*machine::cdata::from(shown));
    case pointer:
      return vm->push(machine::pointer{*shown.pointer.type, shown.pointer.address,
                                       mortise::ref<mortise::region>::share(shown.pointer.owner)});
    default: return vm->push({});
  }
}

template <class Each>
mortise::result<void> stack_host::for_each(machine* vm, const value& list, Each&& each) {
  for (const auto& [name, item] : std::get<machine::table>(vm->stack[list.index])) {
    if (auto done = each(name, item); !done) return done;
  }
  return {};
}

inline mortise::result<stack_host::pin> stack_host::make_pin(machine* vm, const value& kept) {
  vm->registry[++vm->last_key] = vm->stack[kept.index];
  return pin{vm, vm->last_key};
}

inline mortise::result<stack_host::value> stack_host::pinned_value(machine* vm, const pin& kept) {
  return vm->push(vm->registry.at(kept.key()));
}

inline mortise::result<stack_host::value> stack_host::call(machine* vm, const value& callee,
                                                           std::span<const value> arguments) {
  return vm->push(vm->at<std::int64_t>(callee) * vm->at<std::int64_t>(arguments[0]));
}

inline stack_host::callback_scope::callback_scope(machine* owner)
    : vm{owner}, height{owner->stack.size()} {}
inline stack_host::callback_scope::~callback_scope() { vm->stack.resize(height); }

static_assert(mortise::host<stack_host>);
