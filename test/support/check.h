// doctest, and an assertion for results.
#pragma once

// Off x86, doctest would call raise(), a name that the eval layer has too.
#define DOCTEST_BREAK_INTO_DEBUGGER() __builtin_trap()
#include <doctest/doctest.h>
#include <mortise/base.h>

#include <ostream>
#include <string>
#include <string_view>

#include "test/support/system.h"

// The result is an error with this code, and its message has these words.
#define CHECK_FAILS(outcome, expected_code, words)                         \
  do {                                                                     \
    const auto& checked_outcome = outcome;                                 \
    REQUIRE_FALSE(checked_outcome.has_value());                            \
    const std::string checked_message = checked_outcome.error().message(); \
    INFO(checked_message);                                                 \
    CHECK(checked_outcome.error().code() == mortise::errc::expected_code); \
    CHECK(checked_message.find(words) != std::string::npos);               \
  } while (false)

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

// The T in a result<value>.
template <class T, class Outcome>
T read_as(const Outcome& outcome) {
  return outcome.value().template as<T>().value();
}
