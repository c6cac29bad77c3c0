// The lines of `mortise run --trace`.
#pragma once

#include <string>

#include <mortise/value/jumps.h>

#include "src/script/common.h"

namespace MORTISE_NAMESPACE::script {

// One line. It is begun before the call, in case C never comes back.
class call_log {
 public:
  // Returns `call()`, and logs it if `is_on`.
  template <class Call>
  MORTISE_ALWAYS_INLINE static result<value> around(bool is_on, std::string_view name,
                                                    const call_arguments& arguments, Call call) {
    return is_on ? logging(name, arguments, call) : call();
  }

 private:
  template <class Call>
  MORTISE_NOINLINE static result<value> logging(std::string_view name,
                                                const call_arguments& arguments, Call call) {
    const jump_safe<call_log> line{name, arguments};
    result<value> outcome = call();
    line->finish(outcome);
    return outcome;
  }

  friend class jump_safe<call_log>;
  call_log(std::string_view name, const call_arguments& arguments);
  void finish(const result<value>& outcome) const;

  std::string start_;
};

}  // namespace MORTISE_NAMESPACE::script
