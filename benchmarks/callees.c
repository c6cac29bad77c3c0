#include "benchmarks/callees.h"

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
