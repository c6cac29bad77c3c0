// The tables of what programs do every day: calls with pointers, text and structs; access to data;
// and two whole jobs.
#pragma once

#include <mortise/call.h>

void add_everyday_call_benchmarks(const mortise::library& callees);
// A call of `add_ints` is the base of the ratios.
void add_everyday_data_benchmarks(int (*add_ints)(int, int));
void add_job_benchmarks();
