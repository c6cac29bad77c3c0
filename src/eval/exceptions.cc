// The exception classes, and conversion between exceptions and errors.
#include <algorithm>
#include <cerrno>

#include <mortise/value/presentation.h>

#include "src/eval/machine.h"

namespace MORTISE_NAMESPACE::eval {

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

// Each class starts with a reference that is never released, so it is never destroyed.
constinit class_object classes[] = {
#define MORTISE_CLASS(name, base) {#name, base},
    MORTISE_EXCEPTION_CLASSES(MORTISE_CLASS)
#undef MORTISE_CLASS
};

constexpr mortise::payload_operations carried_exception{
    [](void* held) noexcept { mortise::detail::retain(*static_cast<exception*>(held)); },
    [](void* held) noexcept { mortise::detail::release(*static_cast<exception*>(held)); }};

exception_class class_for(errc code, bool is_about_part = false) {
  if (code == errc::closed) return InterpreterClosed;
  return static_cast<exception_class>(
      std::ranges::find(classes, python_class_for(code, is_about_part), &class_object::name) -
      classes);
}

std::string summary(exception_class kind, std::string_view message) {
  return mortise::detail::join_message({name_of(kind), message.empty() ? "" : ": ", message});
}

exception_class class_for(const error& failure) {
  const bool names_class = failure.code() == errc::raised &&
                           static_cast<std::uint64_t>(failure.number()) < std::size(classes);
  return names_class ? static_cast<exception_class>(failure.number()) : class_for(failure.code());
}

exception_class class_for_errno(int128 number) {
  switch (number) {
    case EAGAIN:
    case EALREADY:
    case EINPROGRESS: return BlockingIOError;
    case ECHILD: return ChildProcessError;
#ifdef ESHUTDOWN
    case ESHUTDOWN:
#endif
    case EPIPE: return BrokenPipeError;
    case ECONNABORTED: return ConnectionAbortedError;
    case ECONNREFUSED: return ConnectionRefusedError;
    case ECONNRESET: return ConnectionResetError;
    case EEXIST: return FileExistsError;
    case ENOENT: return FileNotFoundError;
    case EINTR: return InterruptedError;
    case EISDIR: return IsADirectoryError;
    case ENOTDIR: return NotADirectoryError;
    case EACCES:
    case EPERM: return PermissionError;
    case ESRCH: return ProcessLookupError;
    case ETIMEDOUT: return TimeoutError;
    default: return OSError;
  }
}

value with_message(runtime& in, exception_class kind, std::string_view message) {
  const value text = message;
  return exception::make(in, kind, {&text, message.empty() ? 0U : 1U});
}

// An asynchronous exception may be an exception or an exception class. Any other value becomes the
// argument of a RuntimeError.
value from_pending_error(runtime& in, const error& failure) {
  const result<value> pending = thread_state::current()->take_error();
  if (!pending) return with_message(in, RuntimeError, failure.message());
  const result<value> own = in.admit(*pending);
  if (!own) return to_exception(in, own.error());
  if (const result<value> raised = instance_of(in, *own)) return *raised;
  return exception::make(in, RuntimeError, {&*own, 1});
}

}  // namespace

error as_error_about_part(error failure) {
  const exception_class kind = class_for(failure.code(), true);
  return kind != class_for(failure.code()) ? fail(kind, failure.message()) : std::move(failure);
}

std::string summary(const exception& of) {
  return summary(of.kind,
                 str(value{ref<object>::share(const_cast<exception*>(&of))}).value_or("..."));
}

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
  if (of == OSError && given.size() >= 2 && given.size() <= 3)
    of = class_for_errno(integer_of(given[0]).value_or(0));
  const bool has_file = is_subclass(of, OSError) && given.size() == 3 && !is_none(given[2]);
  result<value_array> copied = copy_of(has_file ? given.first(2) : given);
  if (!copied) of = MemoryError;
  value all = tuple::make(in, copied ? *std::move(copied) : value_array{});
  return adopt(
      new exception{{type, in}, of, std::move(all), {}, {}, has_file ? given[2] : value{}});
}

result<value> construct_exception(runtime& in, exception_class kind,
                                  const call_arguments& arguments) {
  const std::span<const value> given = arguments.all;
  const bool may_be_named =
      is_subclass(kind, ImportError) || is_subclass(kind, NameError) || kind == AttributeError;
  if (!arguments.names.empty() && !may_be_named)
    return fail(TypeError, name_of(kind), "() takes no keyword arguments");
  const bool is_odd_os_error =
      is_subclass(kind, OSError) && given.size() >= 3 &&
      (given.size() > 3 || is_none(given[2]) || integer_of(given[2]) || is_real(given[2]));
  if (!arguments.names.empty() || is_odd_os_error || kind == UnicodeDecodeError ||
      kind == UnicodeEncodeError || (is_subclass(kind, SyntaxError) && given.size() > 1))
    return fail(UnsupportedError, name_of(kind), "() with these arguments is not supported");
  return exception::make(in, kind, given);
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

error missing_key(runtime& in, const value& key) {
  return raise(exception::make(in, KeyError, {&key, 1}));
}

bool is_raised(const error& failure, exception_class wanted) noexcept {
  return is_subclass(class_for(failure), wanted);
}

const exception* exception_in(const error& failure) noexcept {
  return static_cast<const exception*>(failure.payload(carried_exception));
}

value to_exception(runtime& in, const error& failure) {
  if (auto* const thrown = static_cast<exception*>(failure.payload(carried_exception));
      thrown != nullptr && thrown->owner_heap == in.parts().containers) {
    return value{ref<object>::share(thrown)};
  }
  if (failure.code() == errc::interrupted) return from_pending_error(in, failure);
  std::string_view message = failure.message();
  const exception_class kind = class_for(failure);
  if (kind == MemoryError) in.parts().renew_reserve();
  if (failure.code() != errc::raised) {
    // If the closed interpreter is a different one, the error becomes an ordinary RuntimeError.
    const bool is_foreign_close =
        failure.code() == errc::closed && !interpreter::current()->is_closed();
    return with_message(in, is_foreign_close ? RuntimeError : kind, message);
  }
  if (message.starts_with(name_of(kind)))
    message.remove_prefix(std::min(message.size(), name_of(kind).size() + 2));
  return with_message(in, kind, message);
}

result<value> instance_of(runtime& in, const value& raised) {
  if (as<exception>(raised) != nullptr) return raised;
  if (const std::optional<exception_class> kind = as_class(raised))
    return construct_exception(in, *kind, {});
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

}  // namespace MORTISE_NAMESPACE::eval
