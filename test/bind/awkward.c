// An older library than its header: it lacks added_later and absent_counter.
#include "test/bind/awkward.h"

#include <stdarg.h>
#include <string.h>

int counter = 3;
const char greeting[] = "hello";

struct measure measure(struct part from) {
  return (struct measure){(long)strlen(from.letters), counter / 2.0};
}

int sum(int count, ...) {
  va_list numbers;
  va_start(numbers, count);
  int total = 0;
  while (count-- > 0) total += va_arg(numbers, int);
  va_end(numbers);
  return total;
}

int renamed(void) { return 2; }

char* first_letter(const char* text) { return (char*)text + strspn(text, " "); }

// Under another name, since Clang refuses parameters after the header's `old_style()`.
int with_parameter(int number) __asm__("old_style");
int with_parameter(int number) { return number + 1; }
