// Compiles source, and runs it where it can reach no file and no C function.
#include <mortise/script.h>

#include "test/fuzz/fuel.h"

using namespace mortise;

bool fuzz_script(std::string_view input) {
  static std::FILE* const nowhere = std::fopen("/dev/null", "r+e");
  const fuelled_interpreter host{3000};
  const auto session =
      script::session::start({.input = nowhere, .output = nowhere, .errors = nowhere}).value();
  host.interp.import_module("sys").value();
  host.interp
      .set_importer([](std::string_view) -> result<value> {
        return error{errc::not_found, "only sys is here"};
      })
      .value();

  (void)script::is_unfinished(input);
  (void)script::compile(input, "<fuzz>", script::source_kind::expression);
  const result<eval::code> compiled = script::compile(input, "<fuzz>");
  if (!compiled) {
    must_hold(!compiled.error().message().starts_with("SystemError"),
              "the compiler's bytecode passes the verifier");
    (void)session.report(compiled.error());
    return false;
  }
  if (const result<value> done = session.run(input, "<fuzz>", script::source_kind::interactive);
      !done)
    (void)session.report(done.error());
  return true;
}
