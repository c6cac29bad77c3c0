// Random types and calls, with the compilers as the oracle. Three variables change what is run:
// MORTISE_SEED picks another seed, MORTISE_CORPUS_PERCENT scales the corpus, and MORTISE_CORPUS
// names a corpus that is already built.
#include "test/abi/corpus.h"

#include <mortise/state.h>

#include <string>

#include "test/abi/forms.h"
#include "test/support/check.h"
#include "test/support/process.h"

using mortise::backend;

namespace {

const int first_seed = std::stoi(setting("MORTISE_SEED", "1"));
const int percent = std::stoi(setting("MORTISE_CORPUS_PERCENT", "100"));

int scaled(int count) { return count * percent / 100; }

corpus_request for_this_system(int seed, int types, int functions, bool with_clang,
                               const std::string& flags) {
  const std::string gcc = contains(c_compiler, "clang") ? "gcc" : c_compiler;
  const std::string clang = has_musl || !has_native_backend
                                ? "clang-19"
                                : "clang-19 --target=" + std::string{native_facts.triple};
  return {seed,
          types,
          scaled(functions),
          (with_clang ? clang : gcc) + ' ' + flags,
          !has_native_backend ? ""
          : with_clang        ? gcc
                              : clang,
          emulator};
}

// Most of the corpus must be checked, not refused or passed over.
void check(const corpus& generated, const corpus::form& types, int least_layouts, int least_calls) {
  least_calls = scaled(least_calls) / (has_native_backend ? 1 : 6);
  const int layouts = generated.check_layouts(types).right;
  CHECK(layouts >= least_layouts);
  for (const backend chosen : {backend::automatic, backend::libffi}) {
    if (chosen == backend::libffi && !(has_libffi && has_native_backend)) continue;
    const tally calls = generated.check_calls(types, chosen);
    MESSAGE(layouts, " layouts; ",
            std::string{chosen == backend::libffi ? "libffi: " : "default: "}, calls.right,
            " calls right, ", calls.refused, " refused");
    CHECK(calls.right >= least_calls);
  }
  const tally callbacks = generated.check_callbacks(types);
  MESSAGE(callbacks.right, " callbacks right, ", callbacks.refused, " refused");
  CHECK(callbacks.right >= least_calls / 4);

  {
    const auto attached = mortise::interpreter::create().value().attach().value();
    CHECK(generated.check_calls(types, backend::automatic).right >= least_calls);
    CHECK(generated.check_callbacks(types).right == callbacks.right);
  }

  // With the static pool and its quarantine used up, the same callbacks have mostly the
  // copied trampolines.
  std::vector<mortise::callback<void()>> pool;
  pool.reserve(4 * mortise::static_callback_count);
  while (pool.size() < pool.capacity()) pool.emplace_back([] {});
  CHECK(generated.check_callbacks(types).right == callbacks.right);
}

}  // namespace

TEST_CASE("a library built by gcc") {
  const std::string given = setting("MORTISE_CORPUS", "");
  const corpus generated{
      given.empty() ? generate_corpus(for_this_system(first_seed, scaled(600), 1000, false, "-O0"))
                    : given};
  check(generated, generated.parsed(), scaled(600), 880);
}

TEST_CASE("a library built by clang, optimised" *
          doctest::skip(!has_glibc || !has_native_backend)) {
  const corpus generated{
      generate_corpus(for_this_system(first_seed + 1, scaled(400), 600, true, "-O2"))};
  check(generated, generated.parsed(), scaled(400), 500);
}

TEST_CASE("functions and callbacks that are declared ms_abi" *
          doctest::skip(!is_system_v || !has_glibc)) {
  corpus_request asked =
      for_this_system(first_seed + 2, scaled(200), 300, first_seed % 2 != 0, "-O0");
  asked.is_ms_abi = true;
  const corpus generated{generate_corpus(asked)};
  check(generated, generated.parsed(), scaled(200), 250);
}

#ifndef TEST_C_COMPILER
TEST_CASE("layouts and the places of arguments on macOS are those in Clang's code") {
  for (const auto machine : {mortise::target::aarch64_macos, mortise::target::x86_64_macos}) {
    const bool is_arm = machine == mortise::target::aarch64_macos;
    const corpus generated{
        generate_corpus({first_seed + (is_arm ? 3 : 4), scaled(250), scaled(is_arm ? 500 : 200), "",
                         "", is_arm ? "qemu-aarch64" : "", machine}),
        machine};
    CHECK(generated.check_layouts(generated.parsed()).right == scaled(250));
    const tally places = generated.check_places();
    MESSAGE(mortise::facts_of(machine).triple, ": ", places.right, " calls right, ", places.refused,
            " refused");
    CHECK(places.right >= 9 * places.refused);
  }
}
#endif

TEST_CASE("the same types from MORTISE_STRUCT and record<>") {
  const corpus generated{
      generate_corpus(for_this_system(cpp_forms_seed, static_cast<int>(all_cpp_forms.size()), 500,
                                      contains(c_compiler, "clang"), "-O0"))};
  const int least_layouts = static_cast<int>(all_cpp_forms.size()) * 85 / 100;
  check(
      generated, [](const std::string& name) { return all_cpp_forms.at(name).existing; },
      least_layouts, 380);
  check(
      generated, [](const std::string& name) { return all_cpp_forms.at(name).record; },
      least_layouts, 380);
}
