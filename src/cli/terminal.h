// What the command, unlike the library, asks of a system. system/ has the implementations.
#pragma once

#include <span>
#include <string_view>

#include <mortise/base/compiler.h>

namespace MORTISE_NAMESPACE::cli {

// Makes the command's text UTF-8, and returns its arguments in that encoding. The first is its own
// name.
std::span<char*> start_terminal(int count, char** words);

bool is_input_a_terminal();

// From now on, Ctrl-C calls `handler`, unless the command was started to ignore it, and writing to
// a closed pipe is an error. On POSIX the handler is a signal handler of the calling thread. On
// Windows it runs on a thread of its own, and `is_on_calling_thread` is false.
void handle_interrupts(void (*handler)(bool is_on_calling_thread));
// Prints the message, and ends the process as an unhandled Ctrl-C would. A handler may call it.
void end_by_interrupt(std::string_view message);

}  // namespace MORTISE_NAMESPACE::cli
