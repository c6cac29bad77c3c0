// C functions whose arguments and results travel in every way that the ABIs have.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

union number {
  double d;
  long long l;
};
struct bit_fields {
  unsigned a : 4, b : 4, c : 4;
  double d;
};
struct __attribute__((packed)) tight {
  char c;
  int i;
};
struct nested_array {
  double m[1][2];
};
struct integer_then_real {
  long long i;
  double d;
};
struct real_then_integer {
  float x, y;
  short s;
};
struct three_bytes {
  unsigned char red, green, blue;
};
struct three_floats {
  float x, y, z;
};
struct x87 {
  long double x;
};
struct __attribute__((aligned(16))) lonely {
  double d;
};
struct __attribute__((aligned(64))) over_aligned {
  int x;
};
struct large {
  long long words[5];
};
struct huge {
  unsigned char bytes[100001];
};
// Without its last member this looks whole, but would travel in other registers.
struct deceptive {
  double d;
  float f;
  int left_out;
};
struct named {
  const char* name;
  int repeat;
};

long long read_union(union number n);
double read_bit_fields(struct bit_fields b);
int read_tight(struct tight t);
double read_nested_array(struct nested_array n);
double fill_last_register(long long a, long long b, long long c, long long d, long long e, double x,
                          struct integer_then_real s);
double run_out_midway(long long a, long long b, long long c, long long d, long long e, long long f,
                      struct integer_then_real s, double x);
struct x87 make_x87(int n);
long double add_long_doubles(long double a, int b, struct x87 c);
long double _Complex conjugate(long double _Complex z);
float _Complex scale(float _Complex z, double _Complex by);
__int128 multiply_wide(int a, int offset, __int128 b, __int128 c, __int128 d);
signed char minus_three(void);
long long widen(signed char a, unsigned char b, short c, unsigned short d, bool e);
struct integer_then_real swap_classes(struct real_then_integer s);
struct real_then_integer swap_back(struct integer_then_real s);
struct three_bytes invert(struct three_bytes colour);
struct three_floats rotate(struct three_floats v);
struct lonely halve(struct lonely l, double by);
struct over_aligned add_aligned(int before, struct over_aligned o);
int misalignment(int before, struct over_aligned o);
struct large reverse(int add, struct large l);
struct huge checksum(struct huge h);
struct deceptive deceive(struct deceptive s);
size_t total_length(struct named n);
double sum(int count, ...);
struct named name_twice(const char* name);
int use_pair(struct integer_then_real (*make)(int));

// How many of the functions below have been entered.
int entries(void);
int add(int a, int b);
unsigned long long identity(unsigned long long n);
float half(float x);
bool negate(bool b);
int fail_with(int number);
int read_errno(void);
int call_back(int (*callback)(int), int argument);
void store(int* to, int number);

#ifdef __cplusplus
}
#endif
