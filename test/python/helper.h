struct point {
  double x, y;
};
struct sample {
  char tag;
  int count;
  struct point place;
  short history[3];
};
struct node {
  struct node* next;
  int (*handler)(int);
  void* data;
};

unsigned __int128 same_wide(unsigned __int128 number);
__int128 same_signed(__int128 number);
double same_real(double number);
double sum(const double* numbers, int count);
void fill(long long* numbers, int count);
int total_count(const struct sample* samples, int count);
double length_squared(struct point of);

int apply(int (*function)(int), int argument);
int apply_with(int (*function)(int), void* kept);
// Calls the function so many times on a new thread, waits for that, and returns the sum.
int apply_on_thread(int (*function)(int), int count);
// Starts a thread that calls the function until the process ends. An exit handler waits for two
// more calls, and aborts unless they give -1.
void keep_calling(int (*function)(int));
int calls_so_far(void);
