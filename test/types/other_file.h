// Structs that two source files describe differently.
#pragma once

#include <mortise/types.h>

struct two_views {
  int first;
  unsigned flag : 3;
  long second;
  char third;
};

const mortise::ctype& two_views_in_other_file();
