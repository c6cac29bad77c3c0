// The steps that a plain call of C and a wrapped one share.
#pragma once

#include <string>

#include "src/script/ffi/ffi.h"

namespace MORTISE_NAMESPACE::script {

// As to_c(). A list for a pointer to const becomes an array; C's writes to one would be lost.
result<value> argument_for(const ctype* parameter, const value& given);

// One line of `mortise run --trace`. It is begun before the call, in case C never comes back.
class call_log {
 public:
  call_log(std::string_view name, const call_arguments& arguments);
  void finish(const result<value>& outcome) const;

 private:
  std::string start_;
};

}  // namespace MORTISE_NAMESPACE::script
