// Calls with more arguments than the function has parameters. Each list of extra types gets a
// binding of its own, as if the function had been declared with them.
#pragma once

#include <cstddef>
#include <mutex>
#include <vector>

#include <mortise/call/binding.h>

namespace mortise::detail {

// The bindings that recent calls of one variadic function needed.
struct variadic_cache {
  std::mutex lock;
  std::vector<ref<binding>> bindings;
  std::size_t next_to_replace = 0;
};

struct bound_function;

// For a checked call: takes the types of the extra arguments from their values.
result<ref<binding>> bind_for_values(const bound_function& function, const host_value& arguments,
                                     std::size_t count);

// Makes `function`'s raw call promote the arguments that `function.promoted` takes wider.
void prepare_promotion(bound_function& function);

}  // namespace mortise::detail
