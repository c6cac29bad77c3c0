// Runs the fuzzers' seeds, and seeded changes to them. The sanitizers are most of the check.
#include <algorithm>
#include <filesystem>
#include <random>

#include "test/fuzz/targets.h"
#include "test/support/check.h"
#include "test/support/process.h"

namespace {

std::vector<std::string> seeds_of(const std::string& name) {
  std::vector<std::string> seeds;
  for (const auto& entry : std::filesystem::directory_iterator{"test/fuzz/seeds/" + name})
    seeds.push_back(read_file(entry.path()));
  std::ranges::sort(seeds);
  return seeds;
}

// Gives how many of the changed inputs were accepted. Each has a piece of one seed in another.
int accepted_among_spliced(bool (*target)(std::string_view),
                           const std::vector<std::string>& seeds) {
  std::minstd_rand random{1};
  int accepted = 0;
  for (int turn = 0; turn < 1000; ++turn) {
    std::string input = seeds[random() % seeds.size()];
    const std::string& donor = seeds[random() % seeds.size()];
    const std::size_t at = random() % input.size();
    const std::size_t cut = random() % 3;
    const std::size_t from = random() % donor.size();
    accepted += target(input.replace(at, cut, donor, from, random() % 4)) ? 1 : 0;
  }
  return accepted;
}

}  // namespace

TEST_CASE("the declaration parser survives its seeds and their splices") {
  const std::vector<std::string> seeds = seeds_of("declarations");
  for (const std::string& each : seeds) CHECK_MESSAGE(fuzz_declarations(each), each);
  CHECK(accepted_among_spliced(&fuzz_declarations, seeds) > 100);
}

TEST_CASE("scripts survive their seeds and their splices") {
  const std::vector<std::string> seeds = seeds_of("script");
  for (const std::string& each : seeds) CHECK_MESSAGE(fuzz_script(each), each);
  CHECK(accepted_among_spliced(&fuzz_script, seeds) > 100);
}

TEST_CASE("the verifier and the loop survive random bytes") {
  std::minstd_rand random{1};
  int accepted = 0;
  for (int turn = 0; turn < 5000; ++turn) {
    std::string input(random() % 60, '\0');
    std::ranges::generate(input, [&] { return static_cast<char>(random()); });
    accepted += fuzz_bytecode(input) ? 1 : 0;
  }
  CHECK(accepted > 100);
}
