// Exceptions travel through C++ as errors: errc::raised, with a message such as
// "ValueError: no good". The loop turns any other error into the nearest class.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <mortise/eval/code.h>
#include <mortise/eval/containers.h>

// Each with its base. No handler sees an InterpreterClosed; nor an UnsupportedError, which stands
// for what CPython would do and we do not.
// clang-format off
#define MORTISE_EXCEPTION_CLASSES(X)              \
  X(BaseException, BaseException)                 \
  X(InterpreterClosed, BaseException)             \
  X(UnsupportedError, BaseException)              \
  X(KeyboardInterrupt, BaseException)             \
  X(SystemExit, BaseException)                    \
  X(Exception, BaseException)                     \
  X(ArithmeticError, Exception)                   \
  X(FloatingPointError, ArithmeticError)          \
  X(OverflowError, ArithmeticError)               \
  X(ZeroDivisionError, ArithmeticError)           \
  X(AssertionError, Exception)                    \
  X(AttributeError, Exception)                    \
  X(BufferError, Exception)                       \
  X(EOFError, Exception)                          \
  X(ImportError, Exception)                       \
  X(ModuleNotFoundError, ImportError)             \
  X(LookupError, Exception)                       \
  X(IndexError, LookupError)                      \
  X(KeyError, LookupError)                        \
  X(MemoryError, Exception)                       \
  X(NameError, Exception)                         \
  X(UnboundLocalError, NameError)                 \
  X(OSError, Exception)                           \
  X(BlockingIOError, OSError)                     \
  X(ChildProcessError, OSError)                   \
  X(ConnectionError, OSError)                     \
  X(BrokenPipeError, ConnectionError)             \
  X(ConnectionAbortedError, ConnectionError)      \
  X(ConnectionRefusedError, ConnectionError)      \
  X(ConnectionResetError, ConnectionError)        \
  X(FileExistsError, OSError)                     \
  X(FileNotFoundError, OSError)                   \
  X(InterruptedError, OSError)                    \
  X(IsADirectoryError, OSError)                   \
  X(NotADirectoryError, OSError)                  \
  X(PermissionError, OSError)                     \
  X(ProcessLookupError, OSError)                  \
  X(TimeoutError, OSError)                        \
  X(RuntimeError, Exception)                      \
  X(NotImplementedError, RuntimeError)            \
  X(RecursionError, RuntimeError)                 \
  X(StopIteration, Exception)                     \
  X(SyntaxError, Exception)                       \
  X(IndentationError, SyntaxError)                \
  X(TabError, IndentationError)                   \
  X(SystemError, Exception)                       \
  X(TypeError, Exception)                         \
  X(ValueError, Exception)                        \
  X(UnicodeError, ValueError)                     \
  X(UnicodeDecodeError, UnicodeError)             \
  X(UnicodeEncodeError, UnicodeError)
// clang-format on

namespace MORTISE_NAMESPACE::eval {

enum class exception_class : std::uint8_t {
#define MORTISE_DETAIL_NAME(name, base) name,
  MORTISE_EXCEPTION_CLASSES(MORTISE_DETAIL_NAME)
#undef MORTISE_DETAIL_NAME
};

std::string_view name_of(exception_class named) noexcept;
bool is_subclass(exception_class derived, exception_class base) noexcept;

// The class as a value, which any interpreter can call, raise or match. And the reverse.
value class_value(exception_class wanted) noexcept;
std::optional<exception_class> as_class(const value& given) noexcept;

struct traceback_entry {
  code in;
  std::int32_t line;
};

struct exception : container {
  // With an errno and a reason, an OSError becomes the subclass for that errno.
  static value make(runtime& in, exception_class of, std::span<const value> given = {});

  std::span<const value> items() const noexcept {
    return as<tuple>(arguments) != nullptr ? as<tuple>(arguments)->items : std::span<const value>{};
  }
  // As Python prints it, with the exceptions that led to it. `source` gives a line's text, if it
  // can.
  using source_reader = std::string_view (*)(std::string_view file, std::int32_t line);
  std::string format(source_reader source = nullptr) const;

  template <class Each>
  void visit(Each each) const {
    each(arguments);
    each(cause);
    each(context);
    each(filename);
  }
  void clear() noexcept { cause = context = filename = arguments = {}; }

  static constexpr const char* name = "exception";
  static const object_type type;
  exception_class kind;
  value arguments;  // a tuple
  value cause{};
  value context{};
  value filename{};  // of an OSError
  bool hides_context = false;
  std::string report{};  // if it has one, format() prints this in place of its class and message
  std::vector<traceback_entry> traceback{};  // innermost first
};

// What a native function returns to raise one. The first makes no object until the loop needs it.
MORTISE_COLD error raise(exception_class kind, std::string_view message);
MORTISE_COLD error raise(const value& raised);
MORTISE_COLD error missing_key(runtime& in, const value& key);

// Whether the loop would raise it as that class, or a subclass.
bool is_raised(const error& failure, exception_class wanted) noexcept;
// Always gives an exception of this runtime.
value to_exception(runtime& in, const error& failure);
// The exception that a failed call ended with, or null. It lives as long as the error.
const exception* exception_in(const error& failure) noexcept;

}  // namespace MORTISE_NAMESPACE::eval
