#include "src/cli/bind/probe.h"

#include <charconv>

#include <mortise/base/impl/failure.h>

#include "src/cli/bind/literals.h"

namespace MORTISE_NAMESPACE::cli {
namespace {

using detail::concat;

// Each claim is given a line of this file, which is how a complaint names it.
constexpr std::string_view probe_file = "mortise-probe";

// The generated file includes Mortise first, and with it the parts of the C library that <string>
// and <atomic> do. Mortise's own headers may not be installed yet.
constexpr std::string_view prelude = R"(
#include <atomic>
#include <cstddef>
#include <string>
#include <type_traits>
namespace mortise {
template <class T> struct innermost { using type = T; };
template <class T> using innermost_type = typename innermost<std::remove_cv_t<std::remove_all_extents_t<T>>>::type;
template <class T> struct innermost<T*> { using type = innermost_type<T>; };
template <class T> struct innermost<T* __restrict> { using type = innermost_type<T>; };
template <class T> requires(std::is_object_v<T> && !std::is_class_v<T> && !std::is_pointer_v<T> && requires(T t) { requires sizeof(T) == 0; t[0]; })
struct innermost<T> { using type = innermost_type<std::remove_reference_t<decltype(std::declval<T&>()[0])>>; };
template <class T> concept is_c_struct = (std::is_class_v<T> || std::is_union_v<T>) && sizeof(T) + 1 != 0 &&
    (std::is_trivially_copyable_v<T> || (std::is_trivially_copy_constructible_v<std::remove_cv_t<T>> && std::is_aggregate_v<T> && !std::is_copy_assignable_v<T>));
}
template <class A, class B> constexpr bool mortise_is(A given, B expected) {
  const B converted = static_cast<B>(given);
  return converted == expected || (converted != converted && expected != expected);
}
)";

}  // namespace

cxx_probe::claim cxx_probe::add(const std::string& condition, std::string_view names) {
  claims_.push_back(survey_.shielded(names, concat("#line ", claims_.size() + 1, " \"", probe_file,
                                                   "\"\nstatic_assert(", condition, ");\n")));
  return claims_.size() - 1;
}

std::string cxx_probe::has_value(std::string_view named, const constant& expected) {
  if (expected.kind == constant_kind::pointer)
    return concat("std::is_pointer_v<decltype(", named, ")>");
  if (expected.kind == constant_kind::string) {
    return concat("std::is_same_v<std::remove_cvref_t<decltype(", named, ")>, char[",
                  expected.string.size() + 1, "]>");
  }
  return concat("mortise_is(", named, ", ",
                expected.kind == constant_kind::real
                    ? real_literal(expected.real)
                    : concat("__uint128_t(", integer_literal(expected.integer), ')'),
                ')');
}

std::string cxx_probe::is_identifier(std::string_view name) {
  return concat("[] { const bool ", name, " = true; return ", name, "; }()");
}

void cxx_probe::run(const std::string& include_lines) {
  detail::compiler_output answer = compile(include_lines, true);
  if (answer.succeeded) return;
  // What holds in standard C++ holds with GNU's extensions too, but some headers need those.
  for (const mode next : {mode_, mode{false, false}, mode{true, true}, mode{false, true}}) {
    const bool is_new = std::exchange(mode_, next) != next;
    const detail::compiler_output alone = compile(include_lines, false);
    if (!alone.succeeded) {
      answer = alone;
      continue;
    }
    if (is_new) answer = compile(include_lines, true);
    break;
  }
  // One mistake can hide the next, so go on until there is none.
  while (!answer.succeeded && drop_failed_claims(answer.complaints))
    answer = compile(include_lines, true);
  if (answer.succeeded) return;
  throw exception{detail::fail(errc::unsupported, "'", compiler_.name(),
                               "' cannot compile the header as C++, beside <string>; "
                               "declarations::import can read it at run time:\n",
                               answer.excerpt())};
}

detail::compiler_output cxx_probe::compile(const std::string& include_lines,
                                           bool with_claims) const {
  std::string source = concat(prelude, mode_.in_extern_c ? "extern \"C\" {\n" : "", include_lines,
                              mode_.in_extern_c ? "}\n" : "");
  if (with_claims) {
    for (const std::string& lines : claims_) source += lines;
  }
  const bool is_clang = survey_.macro("__clang__") != macro_kind::none;
  return compiler_
      .run(source, {"-x", "c++", mode_.has_gnu_extensions ? "-std=gnu++20" : "-std=c++20",
                    "-fsyntax-only", "-fdiagnostics-color=never", "-Wno-fatal-errors",
                    is_clang ? "-ferror-limit=0" : "-fmax-errors=0",
                    is_clang ? "-fno-spell-checking" : "-ftrack-macro-expansion=0"})
      .value();
}

bool cxx_probe::drop_failed_claims(std::string_view complaints) {
  const std::string mark = concat(probe_file, ':');
  bool has_dropped = false;
  for (std::size_t at = 0; (at = complaints.find(mark, at)) != std::string_view::npos;) {
    at += mark.size();
    std::size_t line = 0;
    std::from_chars(complaints.begin() + at, complaints.end(), line);
    if (line == 0 || line > claims_.size() || !holds(line - 1)) continue;
    claims_[line - 1].clear();
    has_dropped = true;
  }
  return has_dropped;
}

}  // namespace MORTISE_NAMESPACE::cli
