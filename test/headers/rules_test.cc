// The options of the rule mortise_bindings; see BUILD.
#include <mortise/ffi.h>

#include "chosen.h"
#include "stubbed.h"
#include "test/headers/fixture.h"

using mortise::declarations_of;
using mortise::library;

static_assert(EXTRA_DEFINITION == 3, "`defines` reaches the users of the header");

TEST_CASE("only, skip, defines and table choose what a table has") {
  const mortise::declaration_table& declared = declarations_of<chosen_table>();
  CHECK(declared.find("doubled").has_value());
  CHECK(declared.find("only_if_defined").has_value());
  CHECK_FAILS(declared.find("ring_total"), not_found, "not among");
  CHECK_FAILS(declared.find("sum_of"), not_found, "not among");
}

TEST_CASE("with no stubs, a VM gets the inline functions that need nothing of the library") {
  mortise::basic_ffi<mortise::builtin_host> ffi{declarations_of<chosen_table>()};
  const ring filled{2, 9, 0, 0, nullptr, {}};
  CHECK(read_as<int>(ffi.function(library::open().value(), "ring_used").value()(&filled)) == 7);
  CHECK_FAILS(ffi.find("ask_which"), unsupported, "which_library, so it needs --stubs");
}

TEST_CASE("a table opens the library that it was made for, and refuses another version") {
  const library newer = library::open(whole_library(2)).value();
  const stubbed wrong{newer};
  CHECK_FAILS(wrong.doubled.get(), type_mismatch, "these bindings are for libwhole.so.1, not for");
  CHECK_FAILS(wrong.ring_total.get(), type_mismatch, "libwhole.so.1");
  const auto& declared = declarations_of<stubbed, mortise::builtin_host>();
  CHECK_FAILS(declared.function(newer, "doubled"), type_mismatch, "libwhole.so.1");
  CHECK_FAILS(mortise::library_of<stubbed>(), load_failed, "libwhole.so.1");
  CHECK(contains(stubbed_error(), "libwhole.so.1"));
  CHECK_FALSE(stubbed_has("doubled"));

  // From now on the loader knows the soname.
  const library right = library::open(whole_library(1)).value();
  const stubbed table;
  CHECK(table.which_library() == 1);
  CHECK(stubbed_error() == nullptr);
  CHECK(doubled(4) == 8);
  CHECK(read_as<int>(declared.function(right, "ask_which").value()()) == 1);
  CHECK_FAILS(declared.find("ask_library"), unsupported, "ring_total, which has no stub");

  const int* const own = &*table.last_fault;
  on_stack_of(1 << 20, [&] { CHECK(&*table.last_fault != own); });
}
