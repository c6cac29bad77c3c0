// A call in three steps, for a VM with an event loop: convert on the VM's thread, run on any
// thread, and finish on the VM's thread again. The caller orders the steps, as a queue of work
// does.
#pragma once

#include <span>
#include <utility>
#include <vector>

#include <mortise/call/function.h>
#include <mortise/ffi/c_values.h>

namespace MORTISE_NAMESPACE {
namespace detail {

// The part of a pending call that is the same for every host. Its values own all that C will see.
struct converted_call {
  // `arguments` is the first of `count` values.
  static result<converted_call> make(const binding& called, const host_value& arguments,
                                     std::size_t count);
  void run();
  result<value> finish();

  function called;
  std::vector<value> arguments{};
  std::vector<ref<call_finisher>> copies_back{};
  error_numbers errors = this_thread().saved;
  result<value> returned = error{errc::invalid_argument, "this call has not run"};
};

}  // namespace detail

template <host Host>
class basic_pending_call {
 public:
  using context = typename Host::context;
  using value_type = typename Host::value;

  // Checks and converts the arguments. Strings are copied, and buffers and data are kept alive, so
  // the host's values are not needed afterwards. C will start with this thread's saved_errno().
  static result<basic_pending_call> convert(const basic_function<Host>& called,
                                            std::span<const value_type> arguments,
                                            context in = detail::no_context<Host>()) {
    result<detail::converted_call> made = detail::converted_call::make(
        called.bound(), detail::host_adapter<Host>::erase(in, arguments.data()), arguments.size());
    if (!made) return std::move(made).error();
    return basic_pending_call{*std::move(made)};
  }

  // Calls C. It touches none of the host's values.
  void run() { call_.run(); }

  // Copies C's writes back into lists and objects, sets saved_errno(), and returns C's result or
  // the error of a callback.
  result<value_type> finish(context in = detail::no_context<Host>()) {
    return detail::host_value_of<Host>(call_.finish(), in);
  }

 private:
  explicit basic_pending_call(detail::converted_call converted) : call_{std::move(converted)} {}

  detail::converted_call call_;
};

using pending_call = basic_pending_call<builtin_host>;

}  // namespace MORTISE_NAMESPACE
