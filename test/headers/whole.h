// A header of which little is symbols. whole.c is its library.
#pragma once

#include <alloca.h>
#include <assert.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

struct ring {
  unsigned head, tail;
  unsigned state : 3;
  long wide : 40;
  const char* label;
  struct {
    short low, high;
  } marks[2];
};
#define last_mark marks[1].high

typedef struct {
  int version, retries;
  const char* name;
  int (*hook)(int);
} options;

int which_library(void);
int doubled(int number);
int sum_of(int count, ...);
double weigh(int first, double second, struct ring whole, float third);
void set_fault(int fault);
void no_such_function(void);
#ifdef EXTRA_DEFINITION
void only_if_defined(void);
#endif
extern int ring_total;
extern __thread int last_fault;

static inline unsigned ring_used(const struct ring* of) { return of->tail - of->head; }
static inline int ask_library(void) { return which_library() + ring_total; }
static inline int ask_which(void) { return which_library(); }
static inline int count_extras(int first, ...) {
  va_list extras;
  va_start(extras, first);
  int count = 0;
  while (va_arg(extras, long) != 0) ++count;
  va_end(extras);
  return first + count;
}
inline int only_inline(int number) { return number + 1; }
#define ring_size ring_used

#ifndef __cplusplus
static int issued;
static inline int next_ticket(void) { return ++issued; }
static inline int last_ticket(void) { return issued; }
#define TAKE_TICKETS(n) (issued += (n), last_ticket())
static inline int needs_missing(void) { return no_such_function(), issued; }
static const options PATIENT = {1, 99, "patient", 0};
static const short PRIMES[] = {2, 3, 5};
static const char NO_LABEL[] = "";
static inline const options* patient(void) { return &PATIENT; }
static inline int is_patient(const options* given) { return given == &PATIENT; }
static inline const char* no_label(void) { return NO_LABEL; }
static inline int is_no_label(const char* label) { return label == NO_LABEL; }
static inline int is_own_hook(int (*hook)(void)) { return hook == ask_which; }
#define IS_PATIENT(p) ((p) == &PATIENT)
#define PATIENT_RETRIES {1, PATIENT.retries}
#endif

#define SQUARE(x) ((x) * (x))
#define SQUARED SQUARE
#define KIND_OF(x) _Generic((x), int: 1, long: 2, double: 3, _Bool: 4, void*: 5, default: 0)
#define HALF(x) ((float)(x) / 2)
#define LARGER(a, b)      \
  ({                      \
    __typeof__(a) x_ = a; \
    __typeof__(b) y_ = b; \
    x_ > y_ ? x_ : y_;    \
  })
#define RING_PUSH(r) \
  do {               \
    ++(r)->tail;     \
  } while (0)
#define RING_CLEAR(r) memset(&(r), 0, sizeof(r))
#define RING_COPY(to, from) (void)((to)->tail = (from).tail)
#define RING_STATE(r) ((r)->state)
#define RING_WIDE(r) ((r)->wide)
#define RING_SELF(r) (assert(r), (const struct ring*)(r))
#define RING_LABEL(r) (&(r)->label)
#define SECOND(items) ((items)[1])
#define SKIP(text) ((text) + 1)
#define SET_FIRST(text, letter) (*(char*)(text) = (letter))
#define SUM(...) sum_of(__VA_ARGS__)
static inline int ends_of(const int* three) { return three[0] + three[2]; }
#define ENDS_OF(...) ends_of((const int[]){__VA_ARGS__})
#define WITH_RETRIES(n) ((options){.retries = (n)})
#define COPY_OF(r) (*(r))
#define ASK_LIBRARY() which_library()
#define FAULT (last_fault + 0)
#define TOTAL_NOW (ring_total * 1)
#define TOTAL_ADDRESS (&ring_total)
#define RESET_TOTAL \
  do {              \
    ring_total = 0; \
  } while (0)

#define TAGGED ((const struct ring*)"i")
#define OPTIONS_INIT {2, 7}
#define NAMED_INIT {.name = "named", .hook = doubled}
#define POSITIONAL_INIT(n, text) {.retries = (n), .name = (text)}
#define DEFAULT_OPTIONS ((options){.retries = 5})
#define THREE_NUMBERS {4, 5, 6}

// Each of these would mean something else in a wrapper.
#define INCREMENT(x) (++(x))
#define ADDRESS_OF(x) (&(x))
#define LENGTH_OF(text) (sizeof(text) - 1)
#define NAME_OF(x) #x
#define GIVE_UP(x) return
#define SCRATCH(n) alloca(n)
#define TRY(where) setjmp(where)
#define PAIR(a, b) ((int[]){a, b})
#define FIRST_PAIR ((const int[]){1, 2})
typedef int triple[3];
#define KEEP_TRIPLE(to, a) (*(to) = (triple){a, 2, 3})
#define MARKS_OF(n) (ring_of(n).marks)
#define IS_DIGIT(c) ((unsigned char)(c) - '0' < 10U)
#define IS_A(c) ((c) == 'a')
static inline struct ring ring_of(unsigned tail) {
  struct ring made;
  memset(&made, 0, sizeof made);
  made.tail = tail;
  return made;
}
#define WHILE_BELOW(n) while (ring_total < (n))
#define MISSING() no_such_function()
