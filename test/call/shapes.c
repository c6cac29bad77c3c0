#include "test/call/shapes.h"

#include <errno.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdint.h>
#include <string.h>

long long read_union(union number n) { return n.l; }
double read_bit_fields(struct bit_fields b) { return b.d + b.c; }
int read_tight(struct tight t) { return t.i; }
double read_nested_array(struct nested_array n) { return n.m[0][1]; }

double fill_last_register(long long a, long long b, long long c, long long d, long long e, double x,
                          struct integer_then_real s) {
  return x + 100.0 * (double)(a + b + c + d + e + s.i) + 10000 * s.d;
}

double run_out_midway(long long a, long long b, long long c, long long d, long long e, long long f,
                      struct integer_then_real s, double x) {
  return fill_last_register(a, b, c, d, e + f, x, s);
}

struct x87 make_x87(int n) { return (struct x87){n + 0.5L}; }
long double add_long_doubles(long double a, int b, struct x87 c) { return a + b + c.x; }
long double _Complex conjugate(long double _Complex z) { return __builtin_conjl(z); }
float _Complex scale(float _Complex z, double _Complex by) { return z * (float)__imag__ by; }
__int128 multiply_wide(int a, int offset, __int128 b, __int128 c, __int128 d) {
  return a * b + c - d + offset;
}
signed char minus_three(void) { return -3; }

long long widen(signed char a, unsigned char b, short c, unsigned short d, bool e) {
  return a + 1000LL * b + 1000000LL * c + 100000000000LL * d + e;
}

struct integer_then_real swap_classes(struct real_then_integer s) {
  return (struct integer_then_real){s.s, s.x - s.y};
}

struct real_then_integer swap_back(struct integer_then_real s) {
  return (struct real_then_integer){(float)s.d, (float)-s.d, (short)s.i};
}

struct three_bytes invert(struct three_bytes colour) {
  return (struct three_bytes){255 - colour.red, 255 - colour.green, 255 - colour.blue};
}

struct three_floats rotate(struct three_floats v) { return (struct three_floats){v.y, v.z, v.x}; }
struct lonely halve(struct lonely l, double by) { return (struct lonely){l.d / by}; }

struct over_aligned add_aligned(int before, struct over_aligned o) {
  return (struct over_aligned){before + o.x};
}

int misalignment(int before, struct over_aligned o) {
  volatile uintptr_t address = (uintptr_t)&o;
  return before + (int)(address % 64);
}

struct large reverse(int add, struct large l) {
  struct large reversed;
  for (int at = 0; at < 5; ++at) reversed.words[4 - at] = l.words[at] += add;
  return reversed;
}

struct huge checksum(struct huge h) {
  for (size_t at = 1; at < sizeof h.bytes; ++at) h.bytes[at] += h.bytes[at - 1];
  return h;
}

struct deceptive deceive(struct deceptive s) {
  return (struct deceptive){s.f, (float)s.d, s.left_out + 1};
}
size_t total_length(struct named n) { return strlen(n.name) * (size_t)n.repeat; }

double sum(int count, ...) {
  va_list rest;
  va_start(rest, count);
  double total = 0;
  while (count-- > 0) total += va_arg(rest, double);
  va_end(rest);
  return total;
}

struct named name_twice(const char* name) { return (struct named){name + 1, 2}; }

int use_pair(struct integer_then_real (*make)(int)) {
  const struct integer_then_real pair = make(4);
  return 10 * (int)pair.i + (int)pair.d;
}

static atomic_int entered;

int entries(void) { return entered; }
int add(int a, int b) {
  ++entered;
  return a + b;
}
unsigned long long identity(unsigned long long n) {
  ++entered;
  return n;
}
float half(float x) {
  ++entered;
  return x / 2;
}
bool negate(bool b) {
  ++entered;
  return !b;
}
int fail_with(int number) {
  errno = number;
  return -1;
}
int read_errno(void) { return errno; }
int call_back(int (*callback)(int), int argument) { return callback(argument) + 1; }
void store(int* to, int number) {
  ++entered;
  *to = number;
}
