// The general case of each instruction, for when the loop's fast paths do not apply.
#include <algorithm>

#include "src/eval/machine.h"
#include "src/eval/strings.h"

namespace MORTISE_NAMESPACE::eval {
namespace {

// Executes one instruction.
class executor {
 public:
  executor(runtime& in, thread_state& thread, activation& current)
      : in_{in},
        thread_{thread},
        current_{current},
        step_{*current.at},
        source_{current.body().source_of(step_)} {}

  result<void> run();
  result<bool> test_condition();

 private:
  value& a() const { return current_.reg(step_.a); }
  value& b() const { return current_.reg(step_.b); }
  const value& c() const { return current_.operand_c(step_); }
  std::span<value> span() const { return {&b(), static_cast<std::size_t>(step_.c)}; }
  std::string_view name(std::int32_t operand) const {
    return bytes_of(current_.body().name_in(operand));
  }
  module& globals() const { return *current_.callee->globals; }
  std::size_t global_slot() const { return static_cast<std::size_t>(step_.b) / sizeof(value); }

  template <class T>
  result<void> store(result<T> made) const {
    if (!made) return std::move(made).error();
    a() = *std::move(made);
    return {};
  }
  result<value_array> take_span() const;
  result<cell&> operand_cell() const;

  value* next_store_target() const;
  bool append_string() const;

  result<value> load_builtin() const;
  result<value> load_attribute() const;
  result<void> load_method() const;
  result<void> make_function() const;
  result<void> begin_loop() const;
  result<value> make_collection() const;
  result<void> append() const;
  result<value> iterate_to_unpack() const;
  result<void> unpack() const;
  result<value> import_module() const;

  runtime& in_;
  thread_state& thread_;
  activation& current_;
  const step& step_;
  const instruction& source_;
};

result<value_array> executor::take_span() const {
  value_array items;
  MORTISE_TRY(items.reserve(span().size()));
  for (value& item : span()) MORTISE_TRY(items.push_back(std::move(item)));
  return items;
}

result<cell&> executor::operand_cell() const {
  const bool is_capture = step_.op() == opcode::load_capture || step_.op() == opcode::store_capture;
  const value& holder =
      is_capture ? current_.callee->captures[static_cast<std::size_t>(step_.b)] : b();
  if (cell* const found = as<cell>(holder)) return *found;
  return fail(TypeError, "expected a cell, not ", type_name(holder));
}

// The global, cell or item into which the next step is certain to store r[A], or null.
value* executor::next_store_target() const {
  const step& next = (&step_)[1];
  const opcode op = next.op();
  if (next.a != step_.a) return nullptr;
  if (op == opcode::store_global)
    return &globals().globals[static_cast<std::size_t>(next.b) / sizeof(value)];
  if (op == opcode::store_cell || op == opcode::store_capture) {
    cell* const found = as<cell>(op == opcode::store_cell
                                     ? current_.reg(next.b)
                                     : current_.callee->captures[static_cast<std::size_t>(next.b)]);
    return found != nullptr ? &found->held : nullptr;
  }
  if (op != opcode::set_item || next.b == step_.a) return nullptr;
  const value& key = current_.operand_c(next);
  if (&key == &a()) return nullptr;
  if (const dict* const table = as<dict>(current_.reg(next.b)))
    return const_cast<value*>(table->find(key).value_or(nullptr));
  list* const held = as<list>(current_.reg(next.b));
  if (held == nullptr || !integer_of(key)) return nullptr;
  const int128 index = *integer_of(key) + (*integer_of(key) < 0 ? held->items.size() : 0);
  return index >= 0 && index < held->items.size() ? &held->items[static_cast<std::size_t>(index)]
                                                  : nullptr;
}

// Does `s += more` without copying, if only the assigned variable refers to the string. Returns
// whether it appended.
bool executor::append_string() const {
  if (!is_string(a()) || &c() == &a()) return false;
  if (append_in_place(a(), c())) return true;
  constexpr std::size_t cheap_to_copy = 256;
  // A trace function could see the variable change a step early.
  value* const variable =
      bytes_of(a()).size() > cheap_to_copy && !thread_.is_traced() ? next_store_target() : nullptr;
  if (variable == nullptr || variable->heap_object() != a().heap_object()) return false;
  a() = {};
  const bool is_done = append_in_place(*variable, c());
  a() = *variable;
  return is_done;
}

result<value> executor::load_builtin() const {
  const std::uint64_t changes = *in_.parts().table_changes;
  if (globals().builtins[global_slot()].table_changes == changes)
    return globals().builtins[global_slot()].found;
  const result<value> found = thread_.interpreter()->builtins()->get(name(source_.b));
  if (!found) return dialect_of(in_).unknown_name(name(source_.b));
  MORTISE_TRY_LET(admitted, in_.admit(*found));
  std::exchange(globals().builtins[global_slot()], {admitted, changes});
  return admitted;
}

result<value> executor::load_attribute() const {
  MORTISE_TRY_LET(found, get_attribute(in_, b(), c()));
  if (module* const found_module = as<module>(b());
      found_module != nullptr && found_module->find(name(source_.c)))
    current_.callee->body->attributes[constant_index(source_.c)] = {
        found_module->cache_key, {found_module->slot_of(name(source_.c))}};
  return std::move(found);
}

result<void> executor::load_method() const {
  value receiver = b();
  const value* const method = dialect_of(in_).find_method(receiver, name(source_.c));
  if (method != nullptr) {
    current_.callee->body->attributes[constant_index(source_.c)] = {
        .key = attribute_cache::key_for_type(receiver), .method = method};
  }
  MORTISE_TRY(store(method != nullptr ? *method : load_attribute()));
  (&a())[1] = method != nullptr ? std::move(receiver) : unbound();
  return {};
}

result<void> executor::make_function() const {
  const auto index = static_cast<std::size_t>(step_.a);
  ref<routine>& body = current_.callee->body->children[index];
  if (!body) {
    MORTISE_TRY_LET(linked, routine::link(in_, current_.body().source->children[index], globals()));
    body = std::move(linked);
  }
  value_array captures;
  for (const capture_source& from : body->source->captures) {
    const auto place = static_cast<std::size_t>(from.index);
    MORTISE_TRY(captures.push_back(from.is_register ? current_.registers[place]
                                                    : current_.callee->captures[place]));
  }
  MORTISE_TRY_LET(defaults, take_span());
  auto* const made = new function{in_, body, globals()};
  made->defaults = std::move(defaults);
  made->captures = std::move(captures);
  b() = adopt(made);
  return {};
}

result<void> executor::begin_loop() const {
  const value over = b();
  value state[3] = {over, 0, {}};
  const auto fits = [](int128 number) { return number == static_cast<std::int64_t>(number); };
  if (const range* const numbers = as<range>(over); numbers != nullptr && fits(numbers->start) &&
                                                    fits(numbers->stop) && fits(numbers->step) &&
                                                    fits(numbers->length())) {
    state[0] = static_cast<std::int64_t>(numbers->start);
    state[1] = static_cast<std::int64_t>(numbers->length());
    state[2] = static_cast<std::int64_t>(numbers->step);
  } else if (as_sequence(over) == nullptr) {
    MORTISE_TRY_LET(iterator, iterate(in_, over));
    state[0] = iterator;
    state[1] = {};
  }
  std::ranges::move(state, &b());
  return {};
}

result<value> executor::make_collection() const {
  MORTISE_TRY_LET(items, take_span());
  if (step_.op() == opcode::make_list) return list::make(in_, std::move(items));
  if (step_.op() == opcode::make_tuple) return tuple::make(in_, std::move(items));
  if (step_.op() == opcode::make_text) {
    for (value& item : items) {
      if (is_text(item)) continue;
      MORTISE_TRY_LET(text, str(item));
      MORTISE_TRY_LET(made, make_string(tag::text, text));
      item = std::move(made);
    }
    return items.size() == 1 ? std::move(items[0]) : join_strings(tag::text, items);
  }
  return dict_of(in_, items);
}

result<void> executor::append() const {
  list* const to = as<list>(a());
  if (to == nullptr) return fail(TypeError, "cannot append to ", type_name(a()));
  if (step_.mode == 0) return to->items.push_back(b());
  return extend(in_, *to, b());
}

result<value> executor::iterate_to_unpack() const {
  result<value> made = iterate(in_, a());
  return made ? std::move(made)
              : fail(TypeError, "cannot unpack non-iterable ", type_name(a()), " object");
}

result<void> executor::unpack() const {
  const std::span<value> targets = span();
  const bool has_rest = step_.mode != 0;
  MORTISE_TRY_LET(source, as_sequence(a()) != nullptr ? a() : iterate_to_unpack());
  MORTISE_TRY_LET(items, items_of(in_, source, has_rest ? SIZE_MAX : targets.size() + 1));
  const std::size_t needed = targets.size() - has_rest;
  if (items.size() < needed)
    return fail(ValueError, "not enough values to unpack (expected ", has_rest ? "at least " : "",
                needed, ", got ", items.size(), ')');
  if (!has_rest && items.size() > needed)
    return fail(
        ValueError, "too many values to unpack (expected ", needed,
        as_sequence(source) != nullptr ? concat(", got ", as_sequence(source)->items.size()) : "",
        ')');
  if (has_rest) {
    const std::size_t start = step_.mode - 1U;
    const std::size_t count = items.size() - needed;
    MORTISE_TRY_LET(rest, copy_of({items.begin() + start, count}));
    value_array alone;
    MORTISE_TRY(alone.push_back(list::make(in_, std::move(rest))));
    MORTISE_TRY(items.splice(start, count, std::move(alone)));
  }
  std::ranges::move(items, targets.begin());
  return {};
}

result<value> executor::import_module() const {
  result<value> found = thread_.interpreter()->import_module(name(source_.b));
  if (found) return in_.admit(*found);
  if (found.error().code() != errc::not_found) return found;
  return fail(ModuleNotFoundError, "No module named '", name(source_.b), '\'');
}

result<void> executor::run() {
  const opcode op = step_.op();
  if (op == opcode::add && step_.a == step_.b && append_string()) return {};
  if (op >= opcode::add && op <= opcode::bit_xor) {
    const auto which =
        static_cast<binary_operator>(static_cast<int>(op) - static_cast<int>(opcode::add));
    return store(binary(in_, which, b(), c(), step_.mode != 0));
  }
  switch (op) {
    case opcode::checkpoint: return thread_.checkpoint();
    case opcode::require:
      return fail(UnboundLocalError, "cannot access local variable '", name(source_.b),
                  "' where it is not associated with a value");
    case opcode::load_global: return store(load_builtin());
    case opcode::delete_global:
      if (is_unbound(globals().globals[global_slot()]))
        return plain_dialect().unknown_name(name(source_.b));
      put(globals().globals[global_slot()], unbound_words);
      return {};
    case opcode::make_cell: a() = adopt(new cell{{cell::type, in_}, a()}); return {};
    case opcode::load_cell:
    case opcode::load_capture: {
      MORTISE_TRY_LET(from, operand_cell());
      if (!is_unbound(from.held)) return store(result<value>{from.held});
      const bool is_local = op == opcode::load_cell;
      return fail(is_local ? UnboundLocalError : NameError, "cannot access ",
                  is_local ? "local" : "free", " variable '", name(source_.c),
                  "' where it is not associated with a value");
    }
    case opcode::store_cell:
    case opcode::store_capture: {
      MORTISE_TRY_LET(to, operand_cell());
      to.held = a();
      return {};
    }
    case opcode::make_function: return make_function();
    case opcode::unary: return store(unary(static_cast<unary_operator>(step_.mode), b()));
    case opcode::compare: return store(compare(in_, static_cast<comparison>(step_.mode), b(), c()));
    case opcode::begin_loop: return begin_loop();
    case opcode::set_item: return set_item(in_, b(), c(), a());
    case opcode::delete_item: return delete_item(in_, b(), c());
    case opcode::get_attribute: return store(load_attribute());
    case opcode::load_method: return load_method();
    case opcode::set_attribute: return set_attribute(in_, b(), c(), &a());
    case opcode::delete_attribute: return set_attribute(in_, b(), c(), nullptr);
    case opcode::make_list:
    case opcode::make_tuple:
    case opcode::make_dict:
    case opcode::make_text: return store(make_collection());
    case opcode::make_slice:
      a() = adopt(new slice{{slice::type, in_}, {(&b())[0], (&b())[1], (&b())[2]}});
      return {};
    case opcode::append: return append();
    case opcode::to_tuple: {
      MORTISE_TRY_LET(items, items_of(in_, b()));
      return store(result<value>{tuple::make(in_, std::move(items))});
    }
    case opcode::unpack: return unpack();
    case opcode::import: return store(import_module());
    case opcode::import_from:
      if (result<value> found = get_attribute(in_, b(), c());
          found || !is_raised(found.error(), AttributeError))
        return store(std::move(found));
      return fail(ImportError, "cannot import name '", name(source_.c), "' from '",
                  as<module>(b()) != nullptr ? as<module>(b())->own_name : "?", '\'');
    default: __builtin_unreachable();
  }
}

result<bool> executor::test_condition() {
  switch (step_.op()) {
    case opcode::jump_if: return is_true(b());
    case opcode::jump_if_matches: return matches(b(), c());
    case opcode::next_item: {
      MORTISE_TRY_LET(item, next(in_, b()));
      if (!item) return false;
      current_.reg(step_.c) = *std::move(item);
      return true;
    }
    default: {
      const int which = static_cast<int>(step_.op()) - static_cast<int>(opcode::jump_if_less);
      return compare(in_, static_cast<comparison>(which), b(), c());
    }
  }
}

}  // namespace

bool machine::execute(activation& current) {
  if (current.at->op() >= opcode::raise) return execute_raise(current, *current.at);
  const result<void> done =
      unless_out_of_memory([&] { return executor{runtime_, thread_, current}.run(); });
  stack_->follow_fiber(current);
  return succeeded(done);
}

machine::outcome machine::test_condition(activation& current) {
  const result<bool> holds =
      unless_out_of_memory([&] { return executor{runtime_, thread_, current}.test_condition(); });
  stack_->follow_fiber(current);
  if (holds) return *holds ? outcome::holds : outcome::does_not_hold;
  fail_with(holds.error());
  return outcome::failed;
}

bool machine::checkpoint() { return succeeded(thread_.checkpoint()); }

}  // namespace MORTISE_NAMESPACE::eval
