// The functions that the benchmark calls. They do next to nothing, so the call is all there is.
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

struct pair {
  double x, y;
};
struct quad {
  long a, b, c, d;
};

void nothing(void);
int add_ints(int a, int b);
double add_doubles(double a, double b);
double add_four(int a, double b, long c, double d);
double add_mixed(int a, double b, long c, float d, const int* e, unsigned f);
int add_twelve(int a, int b, int c, int d, int e, int f, int g, int h, int i, int j, int k, int l);
struct pair swap_pair(struct pair p);
long add_quad(struct quad q);

#ifdef __cplusplus
}
#endif
