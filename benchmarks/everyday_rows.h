// Adds the cells of one row of everyday calls, in the columns that do not depend on C++ types.
// All signatures and settings share a few timing loops: one for each kind of result and each host.
#pragma once

#include <ffi.h>
#include <mortise/call.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "benchmarks/table.h"

enum class result_kind : std::uint8_t { integer, single, real, pointer, pair };

// One function with its arguments, ready for each way of calling.
struct everyday_call {
  mortise::library library;
  const char* symbol;
  const mortise::ctype* signature;
  std::vector<mortise::type_ref> extras;  // of a variadic function, for call_raw
  std::vector<mortise::value> values;
  std::shared_ptr<void> native_arguments;
  std::vector<void*> addresses;  // of the native arguments
  ffi_cif* cif;
  result_kind kind;
  std::function<std::uint64_t()> direct;  // gives the digest of the result
};

// The order in which one call site takes its calls. It is too long for a branch predictor to learn.
using call_order = std::vector<std::uint8_t>;
inline constexpr std::size_t call_order_length = 1 << 16;

// The checked call in this row, with one thread and type_of<>, is U: the base of all ratios.
inline constexpr const char* unit_row = "2 ints";

cell everyday_cell(const char* row, const char* column);

// These add every column that needs no C++ types.
void add_row(const char* row, const everyday_call& call);
void add_row(const char* row, const std::vector<everyday_call>& calls, const call_order& order);
