#include <algorithm>
#include <set>

#include "src/eval/machine.h"

namespace mortise::eval {

constexpr object_operations class_operations{
    "type", nullptr, nullptr, [](const object& self, std::string& out) {
      out +=
          concat("<class '",
                 name_of(*as_class(value{ref<object>::share(const_cast<object*>(&self))})), "'>");
    }};

constexpr object_type exception::type = type_for<exception>();

namespace {

struct class_object : object {
  constexpr class_object(std::string_view called, exception_class parent)
      : object{class_operations}, name{called}, base{parent} {}

  std::string_view name;
  exception_class base;
};

// Each has a count of its own, so it never goes.
constinit class_object classes[] = {
#define MORTISE_CLASS(name, base) {#name, base},
    MORTISE_EXCEPTION_CLASSES(MORTISE_CLASS)
#undef MORTISE_CLASS
};

constexpr mortise::detail::payload_operations carried_exception{
    [](void* held) noexcept { mortise::detail::retain(*static_cast<exception*>(held)); },
    [](void* held) noexcept { mortise::detail::release(*static_cast<exception*>(held)); }};

exception_class class_for(errc code) {
  switch (code) {
    case errc::type_mismatch:
    case errc::argument_count:
    case errc::incomplete_type:
    case errc::invalid_type:
    case errc::read_only: return TypeError;
    case errc::out_of_range: return OverflowError;
    case errc::invalid_argument:
    case errc::no_owner: return ValueError;
    case errc::not_found: return LookupError;
    case errc::syntax_error: return SyntaxError;
    case errc::load_failed:
    case errc::call_failed: return OSError;
    case errc::unsupported: return NotImplementedError;
    case errc::out_of_memory: return MemoryError;
    case errc::closed: return InterpreterClosed;
    case errc::recursion: return RecursionError;
    case errc::invalid_text: return UnicodeError;
    default: return RuntimeError;
  }
}

std::string summary(exception_class kind, std::string_view message) {
  return concat(name_of(kind), message.empty() ? "" : ": ", message);
}

std::string summary(const exception& of) {
  return summary(of.kind,
                 str(value{ref<object>::share(const_cast<exception*>(&of))}).value_or("..."));
}

value with_message(runtime& in, exception_class kind, std::string_view message) {
  const value text = message;
  return exception::make(in, kind, {&text, message.empty() ? 0U : 1U});
}

// An asynchronous exception may be an exception, its class, or any value, which is then a message.
value from_pending_error(runtime& in, const error& failure) {
  const result<value> pending = thread_state::current()->take_error();
  if (!pending) return with_message(in, RuntimeError, failure.message());
  const result<value> own = in.admit(*pending);
  if (!own) return to_exception(in, own.error());
  if (const result<value> raised = instance_of(in, *own)) return *raised;
  return exception::make(in, RuntimeError, {&*own, 1});
}

void add_traceback(const exception& of, std::string& text) {
  constexpr std::size_t most_repeats = 3;
  if (!of.traceback.empty()) text += "Traceback (most recent call last):\n";
  for (auto next = of.traceback.rbegin(); next != of.traceback.rend();) {
    const auto end = std::find_if(next, of.traceback.rend(), [&](const traceback_entry& each) {
      return &*each.in != &*next->in || each.line != next->line;
    });
    const auto count = static_cast<std::size_t>(end - next);
    for (std::size_t shown = 0; shown < std::min(count, most_repeats); ++shown)
      text += concat("  File \"", next->in->file, "\", line ", next->line, ", in ", next->in->name,
                     '\n');
    if (count > most_repeats)
      text += concat("  [Previous line repeated ",
                     mortise::detail::counted(count - most_repeats, "more time"), "]\n");
    next = end;
  }
  text += summary(of) + '\n';
}

}  // namespace

std::string_view name_of(exception_class named) noexcept {
  return classes[static_cast<std::size_t>(named)].name;
}

bool is_subclass(exception_class derived, exception_class base) noexcept {
  while (derived != base && derived != BaseException)
    derived = classes[static_cast<std::size_t>(derived)].base;
  return derived == base;
}

value class_value(exception_class wanted) noexcept {
  return value{ref<object>::share(&classes[static_cast<std::size_t>(wanted)])};
}

std::optional<exception_class> as_class(const value& given) noexcept {
  const object* const held = given.heap_object();
  if (held == nullptr || held->operations != &class_operations) return std::nullopt;
  return static_cast<exception_class>(static_cast<const class_object*>(held) - classes);
}

value exception::make(runtime& in, exception_class of, std::span<const value> given) {
  result<value_array> copied = copy_of(given);
  if (!copied) of = MemoryError;
  value all = tuple::make(in, copied ? *std::move(copied) : value_array{});
  return adopt(new exception{{type, in}, of, std::move(all)});
}

std::string exception::format() const {
  std::vector<const exception*> chain;
  std::set<const exception*> seen;
  for (const exception* next = this; next != nullptr && seen.insert(next).second;) {
    chain.push_back(next);
    next = as<exception>(next->hides_context ? next->cause : next->context);
  }
  std::string text;
  for (auto next = chain.rbegin(); next != chain.rend(); ++next) {
    if (next != chain.rbegin()) {
      text += (*next)->hides_context
                  ? "\nThe above exception was the direct cause of the following exception:\n\n"
                  : "\nDuring handling of the above exception, another exception occurred:\n\n";
    }
    add_traceback(**next, text);
  }
  return text;
}

error raise(exception_class kind, std::string_view message) {
  return {errc::raised, summary(kind, message), static_cast<std::int64_t>(kind)};
}

error raise(const value& raised) {
  if (const std::optional<exception_class> kind = as_class(raised)) return raise(*kind, {});
  exception* const thrown = as<exception>(raised);
  if (thrown == nullptr) return raise(TypeError, "exceptions must derive from BaseException");
  return error{thrown->kind == InterpreterClosed ? errc::closed : errc::raised, summary(*thrown),
               static_cast<std::int64_t>(thrown->kind)}
      .carrying(carried_exception, thrown);
}

const exception* exception_in(const error& failure) noexcept {
  return static_cast<const exception*>(failure.payload(carried_exception));
}

value to_exception(runtime& in, const error& failure) {
  if (auto* const thrown = static_cast<exception*>(failure.payload(carried_exception));
      thrown != nullptr && thrown->home == in.parts().containers) {
    return value{ref<object>::share(thrown)};
  }
  if (failure.code() == errc::interrupted) return from_pending_error(in, failure);
  std::string_view message = failure.message();
  if (failure.code() != errc::raised ||
      std::cmp_greater_equal(static_cast<std::uint64_t>(failure.number()), std::size(classes))) {
    // Another interpreter's closing is an ordinary error here.
    const bool is_foreign_close =
        failure.code() == errc::closed && !interpreter::current()->is_closed();
    return with_message(in, is_foreign_close ? RuntimeError : class_for(failure.code()), message);
  }
  const auto kind = static_cast<exception_class>(failure.number());
  if (message.starts_with(name_of(kind)))
    message.remove_prefix(std::min(message.size(), name_of(kind).size() + 2));
  return with_message(in, kind, message);
}

result<value> instance_of(runtime& in, const value& raised) {
  if (as<exception>(raised) != nullptr) return raised;
  if (const std::optional<exception_class> kind = as_class(raised))
    return exception::make(in, *kind);
  return fail(TypeError, "exceptions must derive from BaseException");
}

result<bool> matches(const value& raised, const value& wanted) {
  const exception* const thrown = as<exception>(raised);
  const tuple* const several = as<tuple>(wanted);
  bool has_matched = false;
  for (const value& each :
       several != nullptr ? several->items : std::span<const value>{&wanted, 1}) {
    const std::optional<exception_class> kind = as_class(each);
    if (!kind)
      return fail(TypeError,
                  "catching classes that do not inherit from BaseException is not allowed");
    has_matched |= thrown != nullptr && is_subclass(thrown->kind, *kind);
  }
  return has_matched;
}

}  // namespace mortise::eval
