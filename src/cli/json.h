// JSON for the command line, with numbers kept exact: C's go beyond what a double holds.
#pragma once

#include <mortise/mortise.h>

#include <string>
#include <string_view>
#include <vector>

namespace MORTISE_NAMESPACE::cli {

struct json_node {
  enum class kind : std::uint8_t { null, number, string, array, object };

  kind form = kind::null;
  std::string text{};  // a number as it was written, a string's contents, or "true" or "false"
  std::string key{};   // in its object
  std::vector<json_node> items{};
};

// Throws mortise::exception.
json_node parse_json(std::string_view text);

std::string json_string(std::string_view text);

// An aggregate is an array in C's initializer order, and a pointer an integer.
std::string to_json(const value& given);

}  // namespace MORTISE_NAMESPACE::cli
