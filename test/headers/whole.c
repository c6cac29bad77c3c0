#include "whole.h"

int ring_total;
__thread int last_fault;

int which_library(void) { return WHICH; }
int doubled(int number) { return 2 * number; }
void set_fault(int fault) { last_fault = fault; }

int sum_of(int count, ...) {
  va_list numbers;
  va_start(numbers, count);
  int sum = 0;
  while (count-- != 0) sum += va_arg(numbers, int);
  va_end(numbers);
  return sum;
}

double weigh(int first, double second, struct ring whole, float third) {
  return first + second + whole.tail + third;
}
