#include "helper.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

unsigned __int128 same_wide(unsigned __int128 number) { return number; }
__int128 same_signed(__int128 number) { return number; }
double same_real(double number) { return number; }

double sum(const double* numbers, int count) {
  double total = 0;
  for (int index = 0; index < count; ++index) total += numbers[index];
  return total;
}

void fill(long long* numbers, int count) {
  for (int index = 0; index < count; ++index) numbers[index] = index;
}

int total_count(const struct sample* samples, int count) {
  int total = 0;
  for (int index = 0; index < count; ++index) total += samples[index].count;
  return total;
}

double length_squared(struct point of) { return of.x * of.x + of.y * of.y; }

int apply(int (*function)(int), int argument) { return function(argument); }
int apply_with(int (*function)(int), void* kept) { return function(*(char*)kept) + *(char*)kept; }

struct job {
  int (*function)(int);
  int count;
  int total;
};

static void* do_job(void* given) {
  struct job* job = given;
  for (int index = 0; index < job->count; ++index) job->total += job->function(index);
  return NULL;
}

int apply_on_thread(int (*function)(int), int count) {
  struct job job = {function, count, 0};
  pthread_t thread;
  pthread_create(&thread, NULL, do_job, &job);
  pthread_join(thread, NULL);
  return job.total;
}

static int (*repeated)(int);
static atomic_int calls, last_answer;

static void* call_for_ever(void* unused) {
  for (;; ++calls) {
    last_answer = repeated(20);
    if (last_answer != 21 && last_answer != -1) abort();
    usleep(20);
  }
  return unused;
}

static void await_fallback(void) {
  for (const int before = calls; calls < before + 2;) usleep(20);
  if (last_answer != -1) abort();
}

void keep_calling(int (*function)(int)) {
  pthread_t thread;
  repeated = function;
  atexit(await_fallback);
  pthread_create(&thread, NULL, call_for_ever, NULL);
}

int calls_so_far(void) { return calls; }
