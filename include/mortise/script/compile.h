// From source in the subset of Python to bytecode. Any thread may compile, attached or not.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include <mortise/eval/code.h>

namespace MORTISE_NAMESPACE::script {

inline constexpr std::size_t max_source_size = std::size_t{16} << 20;
inline constexpr std::size_t max_source_tokens = std::size_t{1} << 22;  // with the ends of lines
inline constexpr std::size_t max_source_nesting = 200;

enum class source_kind : std::uint8_t {
  module,
  expression,   // whose value the code returns
  interactive,  // a module that prints the value of each expression statement
};

// `text` is as it was saved. A failure is a SyntaxError or an UnsupportedError. The code needs a
// session to run in.
result<eval::code> compile(std::string_view text, std::string_view file,
                           source_kind kind = source_kind::module);

// Whether a prompt should read another line before it compiles these.
bool is_unfinished(std::string_view typed);

}  // namespace MORTISE_NAMESPACE::script
