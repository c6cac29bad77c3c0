// Found only through the include path of the library that it belongs to.
#pragma once

struct part {
  char letters[AWKWARD_LENGTH];
};
