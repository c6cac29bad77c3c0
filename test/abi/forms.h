// The types of one corpus as C++ describes them. corpus.py writes the table when the test is built.
#pragma once

#include <mortise/types.h>

#include <map>
#include <string>

// Each is null where C++ has no such form of the type.
struct cpp_forms {
  const mortise::ctype* existing;
  const mortise::ctype* record;
};

extern const int cpp_forms_seed;
extern const std::map<std::string, cpp_forms> all_cpp_forms;
