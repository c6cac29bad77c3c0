// Python's exceptions. They pass through C++ code as errors with the code errc::raised and a
// message such as "ValueError: no good". The loop converts any other error to the closest exception
// class.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <mortise/eval/code.h>
#include <mortise/eval/containers.h>

// Each class, with its base class. No handler can catch InterpreterClosed or UnsupportedError.
// UnsupportedError is raised for behaviour that CPython has and Mortise does not implement.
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

// class_value() returns the class as a value, which any interpreter can call, raise or match.
// as_class() is its inverse.
value class_value(exception_class wanted) noexcept;
std::optional<exception_class> as_class(const value& given) noexcept;

struct traceback_entry {
  code in;
  std::int32_t line;
};

struct exception : container {
  // An OSError whose arguments are an errno and a reason becomes the subclass for that errno.
  static value make(runtime& in, exception_class of, std::span<const value> given = {});

  std::span<const value> items() const noexcept {
    return as<tuple>(arguments) != nullptr ? as<tuple>(arguments)->items : std::span<const value>{};
  }
  // format() returns the traceback as Python prints it, including the chained exceptions. `source`
  // returns the text of a source line, or an empty string if the text is not available.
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
  value filename{};  // only for an OSError
  bool hides_context = false;
  std::string report{};  // if not empty, format() prints this instead of the class and message
  std::vector<traceback_entry> traceback{};  // innermost first
};

// A native function raises an exception by returning one of these errors. The overload that takes a
// class creates no exception object until the loop needs one.
MORTISE_COLD error raise(exception_class kind, std::string_view message);
MORTISE_COLD error raise(const value& raised);
MORTISE_COLD error missing_key(runtime& in, const value& key);

// Whether the loop would raise `failure` as the class `wanted`, or as a subclass of it.
bool is_raised(const error& failure, exception_class wanted) noexcept;
// Converts any error to an exception that belongs to the runtime `in`.
value to_exception(runtime& in, const error& failure);
// The exception that a failed call ended with, or null. The pointer is valid as long as `failure`.
const exception* exception_in(const error& failure) noexcept;

}  // namespace MORTISE_NAMESPACE::eval
