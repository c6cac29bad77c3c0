// What an inline function, a macro and a stub cost: at first use, from the cache, and in each call.
#include <mortise/ffi.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <string>

#include "benchmarks/process.h"
#include "benchmarks/table.h"
#include "zlib_stubs.h"

namespace {

using namespace mortise;

template <class Job>
double milliseconds_of(Job job) {
  const auto started = std::chrono::steady_clock::now();
  job();
  return std::chrono::duration<double, std::milli>{std::chrono::steady_clock::now() - started}
      .count();
}

// The least of five rounds, each with an empty cache.
void time_first_use(const char* library_name, const char* header, const char* name,
                    const std::vector<const char*>& parameters,
                    const std::filesystem::path& cache) {
  const declarations known = declarations::import(header, {.definitions = {"_GNU_SOURCE"}}).value();
  std::vector<type_ref> types;
  types.reserve(parameters.size());
  for (const char* const each : parameters) types.emplace_back(known.type(each).value());
  const auto bind = [&] {
    const function found =
        library::open(library_name).value().function(name, known.type(name).value()).value();
    if (!types.empty()) found.with_extra(types).value();
  };
  timing compiler;
  double first = HUGE_VAL;
  double later = HUGE_VAL;
  for (int round = 0; round < 5; ++round) {
    setenv("XDG_CACHE_HOME", (cache / (name + std::to_string(round))).c_str(), 1);
    std::filesystem::create_directories(cache);
    time_script(
        {"cc", "-D_GNU_SOURCE", "-O2", "-shared", "-fPIC", "-o", cache / "plain.so", "-x", "c"},
        std::string{"#include <"} + header + ">\nint nothing(void) { return 0; }\n", compiler);
    // A child fills the cache, so that this process loads the wrapper for the first time.
    std::fflush(stdout);
    first = std::min(first, milliseconds_of([&] {
                       const pid_t child = fork();
                       if (child == 0) bind(), _exit(0);
                       waitpid(child, nullptr, 0);
                     }));
    later = std::min(later, milliseconds_of(bind));
  }
  std::printf("| `%s` | %.0f | %.0f (%.2fx) | %.2f |\n", name, compiler.nanoseconds / 1e6, first,
              first * 1e6 / compiler.nanoseconds, later);
}

}  // namespace

int main(int count, char** words) {
  const std::filesystem::path cache =
      std::filesystem::temp_directory_path() / ("mortise-wrappers-" + std::to_string(getpid()));
  std::puts("| ms | one compiler run | first use | from the cache |\n|---|--:|--:|--:|");
  time_first_use("c", "sys/stat.h", "S_ISDIR", {"int"}, cache);
  time_first_use("z", "zlib.h", "deflateInit", {"z_stream *", "int"}, cache);
  time_first_use("uring", "liburing.h", "io_uring_wait_cqe", {}, cache);
  time_first_use("ssl", "openssl/ssl.h", "BIO_flush", {"BIO *"}, cache);
  std::puts("");

  const declarations known = declarations::import("benchmarks/wrapped.h").value();
  const library callees = library::open("benchmarks/libcallees.so").value();
  const std::vector<value> arguments{20, 22};
  for (const auto& [row, name] : {std::pair{"function", "add_ints"},
                                  {"inline function", "add_inline"},
                                  {"macro", "ADD_MACRO"}}) {
    const function called = callees.function(name, known.type(name).value()).value();
    measure({"checked call", row, "2 ints"}, [called, &arguments] {
      return called.call(arguments).value().as<int>().value() == 42;
    });
  }
  // Each of these two only returns a constant. The first has no stub.
  measure({"plain call", "linked", "no arguments"}, [] { return zlibVersion() != nullptr; });
  measure({"plain call", "stub", "no arguments"}, [] { return zlibCompileFlags() != 0; });
  const int status = run_benchmarks(count, words);
  std::filesystem::remove_all(cache);
  return status;
}
