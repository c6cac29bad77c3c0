#include "benchmarks/callees.h"

#include <stdarg.h>

void nothing(void) {}

int add_ints(int a, int b) { return a + b; }

double add_doubles(double a, double b) { return a + b; }

double add_four(int a, double b, long c, double d) { return (double)(a + c) + b + d; }

double add_mixed(int a, double b, long c, float d, const int* e, unsigned f) {
  return (double)(a + c + *e + f) + b + d;
}

int add_twelve(int a, int b, int c, int d, int e, int f, int g, int h, int i, int j, int k, int l) {
  return a + b + c + d + e + f + g + h + i + j + k + l;
}

struct pair swap_pair(struct pair p) { return (struct pair){p.y, p.x}; }

long add_quad(struct quad q) { return q.a + q.b + q.c + q.d; }

struct handle {
  int id;
  struct handle* next;
};

struct handle* open_handle(void) {
  static struct handle second = {12, NULL};
  static struct handle first = {11, &second};
  return &first;
}

struct handle* next_handle(struct handle* h) { return h->next; }

int use_handle(struct handle* h, int n) { return h->id + n; }

int use_widget(struct widget* w, int n) { return w->id + n; }

int use_optional_widget(struct widget* w, int n) { return w != NULL ? w->id + n : n; }

struct widget* find_widget(struct widget* w, int n) { return w->id == n ? w : NULL; }

int first_letter(const char* text) { return text[0]; }

const char* name_of_handle(struct handle* h) { return h != NULL ? "the first widget" : ""; }

int write_bytes(int descriptor, const void* bytes, size_t size) {
  return descriptor + ((const unsigned char*)bytes)[size - 1];
}

// Two threads may share the output. Relaxed atomics compile to a plain load and store.
int exchange_output(int n, int* output) {
  const int old = __atomic_load_n(output, __ATOMIC_RELAXED);
  __atomic_store_n(output, n, __ATOMIC_RELAXED);
  return old + n;
}

float halve(float x) { return x * 0.5F; }

int add_point(struct point p) { return p.x + 2 * p.y; }

struct pair add_pairs(struct pair a, struct pair b) { return (struct pair){a.x + b.x, a.y + b.y}; }

int bind_text(struct handle* h, int index, const char* text, int size, void (*release)(void*)) {
  return h->id + index + text[size - 1] + (release != NULL);
}

int add_narrow(signed char a, unsigned short b, bool c) { return a + b + c; }

double scale_handle(double factor, struct handle* h, int n) { return factor * (h->id + n); }

double add_extras(int n, ...) {
  va_list extras;
  va_start(extras, n);
  const long whole = va_arg(extras, long);
  const double real = va_arg(extras, double);
  va_end(extras);
  return (double)(n + whole) + real;
}

int call_with_pointers(int (*compare)(const int*, const int*), int count) {
  const int numbers[] = {5, 3};
  int sum = 0;
  while (count-- != 0) sum += compare(&numbers[0], &numbers[1]);
  return sum;
}
