// The reader, the evaluator and the collector.
#include "examples/tiny_vm/vm.h"

#include <algorithm>
#include <charconv>

namespace tiny {
namespace {

using mortise::errc;
using mortise::messages::fail;

constexpr std::string_view spaces = " \t\r\n";

// Skips spaces and comments, and returns whether any text is left.
bool has_more(std::string_view& text) {
  while (!text.empty() && (text[0] == ';' || spaces.find(text[0]) != std::string_view::npos))
    text.remove_prefix(text[0] == ';' ? std::min(text.find('\n'), text.size()) : 1);
  return !text.empty();
}

syntax atom(std::string_view word) {
  const auto is_all = [word](auto& number) {
    const auto [end, failure] = std::from_chars(word.begin(), word.end(), number);
    return end == word.end() && failure == std::errc{};
  };
  if (std::int64_t integer = 0; is_all(integer)) return {integer};
  if (double real = 0; word.find('.') != std::string_view::npos && is_all(real)) return {real};
  return {.text = std::string{word}};
}

result<syntax> read(std::string_view& text, int depth = 0) {
  if (text[0] == ')' || depth > 200) return fail(errc::syntax_error, "a bracket too many");
  const bool is_string = text[0] == '"';
  if (text[0] != '(') {
    const std::size_t end = is_string ? text.find('"', 1) : text.find_first_of(" \t\r\n();\"");
    if (is_string && end == std::string_view::npos)
      return fail(errc::syntax_error, "a string never ends");
    const std::string_view word = text.substr(0, end);
    text.remove_prefix(word.size() + (is_string ? 1 : 0));
    return is_string ? syntax{.text = std::string{word.substr(1)}, .is_string = true} : atom(word);
  }
  syntax whole;
  for (text.remove_prefix(1); has_more(text) && text[0] != ')';) {
    MORTISE_TRY_LET(part, read(text, depth + 1));
    whole.parts.push_back(std::move(part));
  }
  if (text.empty()) return fail(errc::syntax_error, "a bracket is never closed");
  text.remove_prefix(1);
  return whole;
}

// A function's variables are a record, whose first field is the enclosing function's record.
result<handle> look_up(stack& on, const std::string& name, cell scope) {
  while (const record* const variables = as<record>(&scope)) {
    for (const auto& [own, item] : variables->fields) {
      if (own == name) return on.push(item);
    }
    scope = variables->fields[0].second;
  }
  const result<cell> global = on.vm.interpreter.builtins()->get(name);
  if (!global) return fail(errc::not_found, "'", name, "' is not defined");
  return on.push(*global);
}

result<handle> evaluate(stack& on, const syntax& code, handle scope);

result<handle> evaluate_each(stack& on, std::span<const syntax> codes, handle scope) {
  handle last = on.push({});
  for (const syntax& each : codes) {
    *last = {};
    MORTISE_TRY_LET(next, evaluate(on, each, scope));
    *last = *next;
    on.cells.pop_back();
  }
  return last;
}

// (fn (name...) body...), (def name value), (if test then else), or a call.
result<handle> evaluate_list(stack& on, const syntax& code, handle scope) {
  const std::vector<syntax>& parts = code.parts;
  const std::string_view head = parts[0].is_string ? "" : std::string_view{parts[0].text};
  if (head == "fn" && parts.size() >= 2) {
    handle made = on.push_new(closure{&code, {}});
    as<closure>(made)->outer = *scope;
    return made;
  }
  if (head == "def" && parts.size() == 3) {
    MORTISE_TRY_LET(item, evaluate(on, parts[2], scope));
    on.vm.define(parts[1].text, *item);
    return item;
  }
  if (head == "if" && parts.size() == 4) {
    MORTISE_TRY_LET(test, evaluate(on, parts[1], scope));
    return evaluate(on, parts[*test == cell{} || *test == cell{false} ? 3 : 2], scope);
  }
  std::vector<handle> all;
  for (const syntax& part : parts) {
    MORTISE_TRY_LET(next, evaluate(on, part, scope));
    all.push_back(next);
  }
  return on.call(all[0], std::span{all}.subspan(1));
}

// Leaves just the value on the stack.
result<handle> evaluate(stack& on, const syntax& code, handle scope) {
  if (code.is_string) return on.push_new(code.text);
  if (!code.text.empty()) return look_up(on, code.text, *scope);
  if (code.parts.empty()) return on.push(code.number);
  const std::size_t height = on.cells.size();
  const result<handle> made = evaluate_list(on, code, scope);
  const cell kept = made ? **made : cell{};
  on.cells.resize(height);
  return made ? on.push(kept) : made;
}

}  // namespace

stack::stack(machine& owner) : vm{owner} { vm.stacks_.push_back(this); }

stack::~stack() { std::erase(vm.stacks_, this); }

handle stack::push_new(decltype(object::held) held) {
  if (vm.collects_always || vm.objects_.size() >= vm.collects_at_) vm.collect();
  return push(vm.objects_.emplace_back(new object{std::move(held)}).get());
}

result<handle> stack::call(handle callee, std::span<const handle> arguments) {
  if (const native* const body = as<native>(callee)) return native{*body}(*this, arguments);
  if (as<mortise::value>(callee) != nullptr) {
    std::vector<handle> all{callee};
    all.insert(all.end(), arguments.begin(), arguments.end());
    return vm.call_foreign(*this, all);
  }
  const syntax* const code = as<closure>(callee) != nullptr ? as<closure>(callee)->code : nullptr;
  if (code == nullptr || code->parts[1].parts.size() != arguments.size())
    return fail(errc::type_mismatch, "this is no function of ", arguments.size(), " arguments");
  handle scope = push_new(record{});
  auto& variables = as<record>(scope)->fields;
  variables.emplace_back("", as<closure>(callee)->outer);
  for (const syntax& name : code->parts[1].parts)
    variables.emplace_back(name.text, *arguments[variables.size() - 1]);

  static constexpr mortise::code_info lambda{"fn"};
  mortise::frame running{lambda};
  auto& thread = *mortise::basic_thread_state<machine::state_host>::current();
  MORTISE_TRY(thread.push_frame(running));
  result<handle> returned = evaluate_each(*this, std::span{code->parts}.subspan(2), scope);
  thread.pop_frame();
  return returned;
}

result<handle> stack::run(std::string_view source) {
  syntax& program = vm.programs_.emplace_back();
  while (has_more(source)) {
    MORTISE_TRY_LET(next, read(source));
    program.parts.push_back(std::move(next));
  }
  return evaluate_each(*this, program.parts, push({}));
}

machine::machine()
    : interpreter{decltype(interpreter)::create().value()},
      attached_{interpreter.attach().value()} {
  define_builtins(*this);
}

machine::~machine() {
  before_closing();
  call_foreign = {};
  after_collection = before_closing = {};
  objects_.clear();
  interpreter.close();
}

void machine::define(std::string_view name, cell item) {
  interpreter.builtins()->set(name, item).value();
}

void machine::define(std::string_view name, native body) {
  stack scratch{*this};
  define(name, *scratch.push_new(std::move(body)));
}

std::shared_ptr<cell> machine::make_root(cell kept) {
  auto root = std::make_shared<cell>(kept);
  roots_.push_back(root);
  return root;
}

// Copies each live object to a new address, the characters of strings included.
void machine::collect() {
  std::vector<std::unique_ptr<object>> old = std::exchange(objects_, {});
  const auto update = [this](cell& place) {
    object** const target = std::get_if<object*>(&place);
    if (target == nullptr) return;
    object*& copy = (*target)->moved_to;
    if (copy == nullptr) copy = objects_.emplace_back(new object{(*target)->held}).get();
    *target = copy;
  };
  interpreter.visit_roots(update).value();
  for (stack* each : stacks_) std::ranges::for_each(each->cells, update);
  std::erase_if(roots_, [&](const std::weak_ptr<cell>& root) {
    const std::shared_ptr<cell> alive = root.lock();
    if (alive) update(*alive);
    return !alive;
  });
  // NOLINTNEXTLINE(modernize-loop-convert): updating adds objects
  for (std::size_t scanned = 0; scanned < objects_.size(); ++scanned) {
    cell next = objects_[scanned].get();
    if (auto* const own = as<closure>(&next)) update(own->outer);
    if (auto* const own = as<list>(&next)) std::ranges::for_each(own->items, update);
    if (auto* const own = as<record>(&next)) {
      for (auto& [name, item] : own->fields) update(item);
    }
  }
  collects_at_ = 2 * objects_.size() + 1000;
  old.clear();  // This releases the dead C values, whose finalisers can run the machine.
  after_collection();
}

}  // namespace tiny
