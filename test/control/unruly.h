/* Functions whose control does not come back in order. */
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

/* Throws std::invalid_argument for an odd number. */
int halve(int number);

/* Gives `body(argument)`, or -1 if jump_out() is called inside. It puts `padding` bytes of stack
   between the two. */
int guarded(int (*body)(int), int argument, int padding);
/* Jumps to the innermost guarded(), past `skipped` others. */
void jump_out(const void* ignored, int skipped);

/* Calls a handler that must not return, and aborts if it does. */
void give_up(void (*handler)(int), int code);

/* Each fiber runs `body(number)`. The first two give whether the fiber has ended. */
int start_fiber(int number, void (*body)(int));
int resume_fiber(int number);
void yield_fiber(void);

#ifdef __cplusplus
}
#endif
