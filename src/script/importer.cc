// Finds modules, and runs source in them.
#include <cerrno>
#include <memory>

#include <mortise/base/impl/file.h>
#include <mortise/base/impl/paths.h>

#include "src/script/builtins/builtin.h"
#include "src/script/compiler/source.h"
#include "src/script/ffi/ffi.h"
#include "src/script/python_names.h"
#include "src/script/session_state.h"
#include "src/script/sys/sys.h"

namespace MORTISE_NAMESPACE::script {
namespace {

// It stops a little past the limit, for the compiler to refuse.
result<std::string> read_source(runtime& in, const std::string& path) {
  if (auto text = mortise::detail::read_start(path, max_source_size)) return *std::move(text);
  const int cause = errno;
  return os_error(in, cause, from_system_text(path).value_or({}));
}

bool exists(const std::string& path) {
  std::error_code missing;
  return std::filesystem::exists(mortise::detail::to_path(path), missing);
}

}  // namespace

result<value> run_source(runtime& in, std::string_view text, std::string_view file,
                         source_kind kind, const value& module) {
  MORTISE_TRY_LET(state, session_state::current());
  source from{text, file};
  const result<code> body = compile(from, kind);
  if (!body) {
    const value raised = to_exception(in, body.error());
    as<exception>(raised)->report = *fault_report(body.error());
    return raise(raised);
  }
  // Many texts have this name, so a line of the last would mislead.
  if (file != "<string>") state.sources[from.file()] = from.text();
  return in.run(*body, module);
}

result<void> run_file(runtime& in, const std::string& path, const value& module) {
  MORTISE_TRY_LET(text, read_source(in, path));
  MORTISE_TRY_LET(file, from_system_text(path));
  MORTISE_TRY(in.define(module, "__file__", file));
  MORTISE_TRY(run_source(in, text, bytes_of(file), source_kind::module, module));
  return {};
}

result<value> load_module(std::string_view name) {
  MORTISE_TRY_LET(in, runtime::current());
  MORTISE_TRY_LET(state, session_state::current());
  if (name == "sys") return make_sys_module(in, state);
  if (name == "ffi") return make_ffi_module(in);

  const std::string stem = concat(state.chosen.folder, '/', name);
  const bool may_be_file = !state.chosen.folder.empty() && !is_among(python_inner_modules, name);
  const bool is_file = may_be_file && exists(stem + ".py");
  if (!is_file && is_among(python_modules, name))
    return unsupported("the standard library's module '", name, '\'');
  if (may_be_file && exists(stem + (is_file ? "/__init__.py" : "/")))
    return unsupported("importing the package '", name, '\'');
  if (!is_file) return error{errc::not_found, concat("there is no module '", name, '\'')};

  MORTISE_TRY_LET(made, in.make_module(name));
  const jump_safe<value> module{std::move(made)};
  MORTISE_TRY(interpreter::current()->modules()->set(name, *module));
  MORTISE_TRY(run_file(in, stem + ".py", *module));
  return *module;
}

}  // namespace MORTISE_NAMESPACE::script
