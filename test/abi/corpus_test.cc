// Random types and calls, with the compilers as the oracle. Two variables change what is run:
// MORTISE_SEED picks another seed, and MORTISE_CORPUS names a corpus that is already built.
#include "test/abi/corpus.h"

#include <mortise/state.h>

#include <string>

#include "test/abi/forms.h"
#include "test/support/check.h"
#include "test/support/process.h"

using mortise::backend;

namespace {

std::string generate(int seed, int types, int functions, bool with_clang,
                     const std::string& flags) {
  const std::string triple{mortise::facts_of(mortise::target::native).triple};
  const std::string gcc = triple + "-gcc";
  const std::string clang = "clang-19 --target=" + triple;
  std::string folder = scratch_path("corpus" + std::to_string(seed));
  must_run({"python3", "-B", "test/abi/corpus.py", "--seed", std::to_string(seed), "--types",
            std::to_string(types), "--functions", std::to_string(functions), "--out", folder,
            "--cc", (with_clang ? clang : gcc) + ' ' + flags, "--other-cc",
            with_clang ? gcc : clang, "--run", setting("MORTISE_EMULATOR", "")});
  return folder;
}

// Most of the corpus must be checked, not refused or passed over.
void check(const corpus& generated, const corpus::form& types, int least_layouts, int least_calls) {
  const int layouts = generated.check_layouts(types).right;
  CHECK(layouts >= least_layouts);
  for (const backend chosen : {backend::automatic, backend::libffi}) {
    const tally calls = generated.check_calls(types, chosen);
    MESSAGE(layouts, " layouts; ",
            std::string{chosen == backend::libffi ? "libffi: " : "default: "}, calls.right,
            " calls right, ", calls.refused, " refused");
    CHECK(calls.right >= least_calls);
  }
  const tally callbacks = generated.check_callbacks(types);
  MESSAGE(callbacks.right, " callbacks right, ", callbacks.refused, " disputed");
  CHECK(callbacks.right >= least_calls / 4);

  {
    const auto attached = mortise::interpreter::create().value().attach().value();
    CHECK(generated.check_calls(types, backend::automatic).right >= least_calls);
    CHECK(generated.check_callbacks(types).right == callbacks.right);
  }

  // With the static pool and its quarantine used up, the same callbacks are mostly libffi's
  // closures.
  std::vector<mortise::callback<void()>> pool;
  pool.reserve(4 * mortise::static_callback_count);
  while (pool.size() < pool.capacity()) pool.emplace_back([] {});
  CHECK(generated.check_callbacks(types).right == callbacks.right);
}

const int first_seed = std::stoi(setting("MORTISE_SEED", "1"));

}  // namespace

TEST_CASE("a library built by gcc") {
  const std::string given = setting("MORTISE_CORPUS", "");
  const corpus generated{given.empty() ? generate(first_seed, 600, 1000, false, "-O0") : given};
  check(generated, generated.parsed(), 600, 900);
}

TEST_CASE("a library built by clang, optimised") {
  const corpus generated{generate(first_seed + 1, 400, 600, true, "-O2")};
  check(generated, generated.parsed(), 400, 520);
}

TEST_CASE("the same types from MORTISE_STRUCT and record<>") {
  const corpus generated{generate(cpp_forms_seed, static_cast<int>(all_cpp_forms.size()), 500,
                                  contains(c_compiler, "clang"), "-O0")};
  check(
      generated, [](const std::string& name) { return all_cpp_forms.at(name).existing; }, 160, 400);
  check(generated, [](const std::string& name) { return all_cpp_forms.at(name).record; }, 160, 400);
}
