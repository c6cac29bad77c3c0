// What real headers do that C++ sees otherwise than C, or that a generator could trip over.
#pragma once

#include <awkward_parts.h>
#include <stddef.h>

// NOLINTBEGIN: this is C.
struct outer {
  struct inner {
    int depth;
    enum shade { light, dark = 7 } shade;
  }* inner;
  union {
    int handler;
    struct {
      short low, high;
    } halves[2];
  } choice;
  struct {
    unsigned ready : 1, level : 5;
  };
  enum { first_kind = -1, second_kind } kind;
#ifdef __cplusplus
  int c_class;
#else
  int class;
#endif
};
#define handler choice.handler

typedef struct {
  double x, y;
}* point_handle;
typedef volatile struct {
  int word;
} device;
typedef int wide_int __attribute__((aligned(16)));

struct nothing {};
struct holds_nothing {
  struct nothing before;
  int number;
};
int number_in(struct holds_nothing held);

struct measure {
  long count;
  double weight;
};
struct measure measure(struct part from);
int sum(int count, ...);
int renamed(void) __asm__("renamed_v2");
#define old_sum sum
#define twice(x) (2 * (x))
static inline int inlined(void) { return 1; }
int added_later(int);
int __attribute__((deprecated)) open_count(void);

#ifdef __cplusplus
extern "C++" {
char* first_letter(char* text) __attribute__((nonnull));
const char* first_letter(const char* text) __attribute__((nonnull));
}
#else
char* first_letter(const char* text) __attribute__((nonnull));
#endif

extern int counter;
extern const char greeting[];
extern int absent_counter;

#define LIMIT (1ULL << 63)
#define RATIO 0.25
#define MOTTO \
  "what?"     \
  "?! \"\0!"
#define NO_POINT ((point_handle) - 1)
#define SIZE_OF_LETTER sizeof('a')
#define OLD_LIMIT _Pragma("GCC warning \"this is deprecated\"")(-12)
#define NO_PART ((struct part*)NULL)
#ifdef __cplusplus
typedef int* either;
#else
typedef union {
  int* number;
  long* big;
} either;
#endif
struct fixed_measure {
  const struct measure measured;
};
typedef struct {
  long words[3];
} odd_size __attribute__((aligned(16)));
#define TABLE_LENGTH (sizeof(lengths) / sizeof(lengths[0]))
extern short lengths[5];
enum first_flags { flag_a = 1 };
enum second_flags { flag_b = 2 };
#define MIXED (flag_a | flag_b)
#define TWO_LETTERS 'ab'
#define WIDE_TEXT L"hi"
int old_style();
struct gap_among_reals {
  int : 4;
  float real;
};
int needs_text(const char* text, int ends[2], ...) __attribute__((nonnull(1), sentinel));
struct with_arguments {
  __builtin_va_list arguments;
};
extern struct {
  int only;
} nameless_variable;
#ifndef __cplusplus
int new(int);
#endif
// NOLINTEND
