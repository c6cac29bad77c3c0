// The functions that the benchmark calls. They do next to nothing, so the call is all there is.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

struct pair {
  double x, y;
};
struct quad {
  long a, b, c, d;
};
struct point {
  int x, y;
};
struct widget {
  int id;
  unsigned flags;
  double weight;
  const char* label;
  int width;
  short layer;
  long serial;
  int count;
};
// Opaque to callers. Like a widget, it starts with an int that identifies it.
struct handle;

// The names by which type_of<> spells these structs.
#ifndef __cplusplus
typedef struct handle handle;
typedef struct pair pair;
typedef struct point point;
typedef struct widget widget;
#endif

void nothing(void);
int add_ints(int a, int b);
double add_doubles(double a, double b);
double add_four(int a, double b, long c, double d);
double add_mixed(int a, double b, long c, float d, const int* e, unsigned f);
int add_twelve(int a, int b, int c, int d, int e, int f, int g, int h, int i, int j, int k, int l);
struct pair swap_pair(struct pair p);
long add_quad(struct quad q);

struct handle* open_handle(void);
struct handle* next_handle(struct handle* h);
int use_handle(struct handle* h, int n);
int use_widget(struct widget* w, int n);
int use_optional_widget(struct widget* w, int n);
struct widget* find_widget(struct widget* w, int n);
int first_letter(const char* text);
const char* name_of_handle(struct handle* h);
int write_bytes(int descriptor, const void* bytes, size_t size);
int exchange_output(int n, int* output);
float halve(float x);
int add_point(struct point p);
struct pair add_pairs(struct pair a, struct pair b);
int bind_text(struct handle* h, int index, const char* text, int size, void (*release)(void*));
int add_narrow(signed char a, unsigned short b, bool c);
double scale_handle(double factor, struct handle* h, int n);
// Calls `compare` so many times, and returns the sum.
int call_with_pointers(int (*compare)(const int*, const int*), int count);
// Takes a long and a double after `n`.
double add_extras(int n, ...);

#ifdef __cplusplus
}
#endif
