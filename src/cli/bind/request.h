// The command line of `mortise bind`.
#pragma once

#include <span>
#include <string>
#include <vector>

#include <mortise/cdecl/declarations.h>

namespace MORTISE_NAMESPACE::cli {

struct bind_request {
  std::vector<std::string> headers;
  import_options importing;
  std::vector<std::string> only;  // shell patterns on names
  std::vector<std::string> skipped;
  std::string table_name;
  std::string output;  // empty for standard output
  std::string dependency_file;
  std::string library;
  std::string stubs_file;
  bool wants_help = false;
};

// `words` starts with the command's name. Throws usage_error.
bind_request read_bind_request(std::span<char*> words);

}  // namespace MORTISE_NAMESPACE::cli
