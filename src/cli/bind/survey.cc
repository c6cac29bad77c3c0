#include "src/cli/bind/survey.h"

#include <algorithm>
#include <cctype>

#include <mortise/base/impl/failure.h>

#include "src/cdecl/import.h"
#include "src/cdecl/literals.h"

namespace MORTISE_NAMESPACE::cli {
namespace {

using detail::concat;

// Those of ISO C and POSIX, and of glibc's others the few that most headers include.
constexpr std::string_view library_headers =
    " aio.h alloca.h arpa/inet.h assert.h byteswap.h complex.h ctype.h dirent.h dlfcn.h endian.h"
    " errno.h fcntl.h features.h fenv.h float.h fnmatch.h glob.h grp.h iconv.h inttypes.h"
    " iso646.h langinfo.h libgen.h libintl.h limits.h locale.h malloc.h math.h memory.h mqueue.h"
    " net/if.h netdb.h netinet/in.h netinet/tcp.h poll.h pthread.h pwd.h regex.h sched.h"
    " search.h semaphore.h setjmp.h signal.h spawn.h stdalign.h stdarg.h stdatomic.h stdbool.h"
    " stddef.h stdint.h stdio.h stdlib.h stdnoreturn.h string.h strings.h syslog.h termios.h"
    " tgmath.h threads.h time.h uchar.h unistd.h utime.h wchar.h wctype.h sys/cdefs.h"
    " sys/file.h sys/ioctl.h sys/ipc.h sys/mman.h sys/msg.h sys/param.h sys/poll.h"
    " sys/resource.h sys/select.h sys/sem.h sys/shm.h sys/socket.h sys/stat.h sys/statvfs.h"
    " sys/time.h sys/times.h sys/types.h sys/uio.h sys/un.h sys/utsname.h sys/wait.h"
    " bits/libc-header-start.h bits/types.h bits/floatn.h immintrin.h x86intrin.h emmintrin.h"
    " xmmintrin.h arm_neon.h ";

bool is_in_identifier(char letter) {
  const auto code = static_cast<unsigned char>(letter);
  return std::isalnum(code) != 0 || letter == '_' || letter == '$' || code >= 0x80;
}

std::string_view take_identifier(std::string_view& text) {
  const std::string_view name{text.begin(), std::ranges::find_if_not(text, is_in_identifier)};
  text.remove_prefix(name.size());
  return name;
}

std::vector<std::string_view> identifiers_in(std::string_view text) {
  std::vector<std::string_view> found;
  while (!text.empty()) {
    if (is_in_identifier(text.front())) {
      found.push_back(take_identifier(text));
    } else {
      text.remove_prefix(1);
    }
  }
  return found;
}

// From `#include <name>` or `#include "name"`.
std::string_view included_name(std::string_view line) {
  line.remove_prefix(line.find_first_of("<\"") + 1);
  return line.substr(0, line.find_first_of(">\""));
}

// # 12 "file" flags...
struct line_marker {
  explicit line_marker(std::string_view line) {
    const std::size_t first = line.find('"');
    const std::size_t last = line.rfind('"');
    if (first == last) return;
    detail::string_literal name;
    detail::append_literal(line.substr(first, last + 1 - first), name);
    file = std::move(name.bytes);
    const std::string_view flags = line.substr(last + 1);
    enters = flags.starts_with(" 1");
    returns = flags.starts_with(" 2");
    is_system = flags.find('3') != std::string_view::npos;
  }

  std::string file;
  bool enters = false;
  bool returns = false;
  bool is_system = false;
};

}  // namespace

header_survey::header_survey(const detail::c_compiler& compiler,
                             const std::vector<std::string>& headers) {
  const std::string text =
      compiler.preprocess(detail::include_lines(headers).value(), {"-dD", "-dI"}).value();
  // Nothing that `bind` writes depends on which C library Linux has.
  for (const target machine :
       {target::x86_64_linux_gnu, target::aarch64_linux_gnu, target::x86_64_windows_gnu,
        target::x86_64_macos, target::aarch64_macos}) {
    if (detail::is_for_target(text, machine)) machine_ = machine;
  }

  std::vector<bool> are_own;  // for each open file
  std::string_view included;
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view line = detail::first_line(rest);
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    if (line.starts_with("#define ")) {
      std::string_view definition = line.substr(line.find(' ') + 1);
      const std::string name{take_identifier(definition)};
      macros_[name] = definition;
    } else if (line.starts_with("#undef ")) {
      macros_.erase(std::string{line.substr(line.find(' ') + 1)});
    } else if (line.starts_with("#include")) {
      included = included_name(line);
    } else if (const line_marker marker{line.starts_with("# ") ? line : ""}; marker.enters) {
      const bool was_asked_for = std::ranges::find(headers, included) != headers.end();
      const bool is_of_library = marker.is_system && detail::is_among(library_headers, included);
      are_own.push_back(was_asked_for || (!are_own.empty() && are_own.back() && !is_of_library));
      if (are_own.back()) own_files_.insert(marker.file);
      if (!marker.file.starts_with('<')) all_files_.insert(marker.file);
    } else if (marker.returns && !are_own.empty()) {
      are_own.pop_back();
    }
  }
}

macro_kind header_survey::macro(std::string_view name) const {
  const auto found = macros_.find(name);
  if (found == macros_.end()) return macro_kind::none;
  const std::string_view body = found->second;
  return body.starts_with('(')    ? macro_kind::function_like
         : body.size() <= 1       ? macro_kind::empty
         : body.substr(1) == name ? macro_kind::itself
                                  : macro_kind::other;
}

bool header_survey::may_warn(std::string_view name) const {
  std::set<std::string_view> seen{name};
  for (std::vector<std::string_view> pending{name}; !pending.empty();) {
    const auto found = macros_.find(pending.back());
    pending.pop_back();
    if (found == macros_.end()) continue;
    const std::string& body = found->second;
    for (std::size_t open = 0; (open = body.find('\'', open)) != std::string::npos; open += 3) {
      if (body.find('\'', open + 1) != open + 2) return true;
    }
    for (const std::string_view next : identifiers_in(found->second)) {
      if (seen.insert(next).second) pending.push_back(next);
    }
  }
  return seen.contains("_Pragma");
}

std::string header_survey::shielded(std::string_view names, const std::string& lines) const {
  std::set<std::string_view> hidden;
  for (const std::string_view name : identifiers_in(names)) {
    const macro_kind kind = macro(name);
    if (kind == macro_kind::empty || kind == macro_kind::other) hidden.insert(name);
  }
  hidden.erase("bool");  // a keyword in C++
  std::string before;
  std::string after;
  for (const std::string_view name : hidden) {
    before += concat("#pragma push_macro(\"", name, "\")\n#undef ", name, '\n');
    after += concat("#pragma pop_macro(\"", name, "\")\n");
  }
  return concat(before, lines, after);
}

}  // namespace MORTISE_NAMESPACE::cli
