// Built with -fno-exceptions.
#include <mortise/call.h>

mortise::result<mortise::value> call_without_exceptions(const mortise::function& called,
                                                        int argument) {
  return called(argument);
}
