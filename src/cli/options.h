// The command line of `mortise layout`, `call` and `bench`.
#pragma once

#include <mortise/mortise.h>

#include <span>
#include <string>
#include <vector>

#include "src/cli/program.h"

namespace MORTISE_NAMESPACE::cli {

enum class command : std::uint8_t { layout, call, bench };

struct operand {
  // The others are the options --text, --buffer, --new, --from and --then, which keep their places.
  enum class kind : std::uint8_t { word, text, buffer, new_data, from, then };

  std::string word;
  kind form = kind::word;
};

struct options {
  struct source {
    bool is_header;
    std::string text;
  };

  std::vector<source> sources;
  import_options importing;
  target machine = target::native;
  mortise::backend backend = backend::automatic;
  bool as_json = false;
  bool explains = false;
  bool wants_help = false;
  std::vector<operand> operands;
};

// `words` starts with the command's name. Throws usage_error.
options read_options(command chosen, std::span<char*> words);

// All of -d and -i, in order.
declarations read_declarations(const options& given);

}  // namespace MORTISE_NAMESPACE::cli
