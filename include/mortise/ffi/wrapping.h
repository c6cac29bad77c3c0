// Helpers for a host that lets its users build a wrapped function (call/wrapped_function.h) by
// naming parameters and checks.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include <mortise/base/messages.h>
#include <mortise/call/wrapped_function.h>
#include <mortise/ffi/c_values.h>

namespace MORTISE_NAMESPACE {

struct ready_check {
  std::string_view name;
  result_check judge;
  bool reports_errno;  // Otherwise the number of its error is C's status, or Windows' last error.
};

// The check of call/checks.h that has this name. Fails if it cannot judge a result of type
// `returns`.
result<const ready_check&> find_check(std::string_view name, const ctype& returns);

// A wrapped function as a Python-like VM calls it.
template <host Host>
struct checked_wrapper {
  using value_type = typename Host::value;

  // Returns C's result, and then the outputs. If `check` fails, the error is errc::call_failed.
  result<std::vector<value_type>> call(
      std::span<const value_type> positional,
      std::span<const typename basic_wrapped_function<Host>::named_argument> named,
      typename Host::context in) const {
    if (check != nullptr) clear_saved_errors();  // A stale errno would name a false cause.
    MORTISE_TRY_LET(done, wrapped.call(positional, named, in));
    if (check != nullptr)
      MORTISE_TRY(check->judge(*types[0], Host::inspect(in, done.returned), saved_errno()));
    done.outputs.insert(done.outputs.begin(), std::move(done.returned));
    for (std::size_t index = 0; index < types.size(); ++index) {
      MORTISE_TRY_LET(shown, c_values<Host>::from_c(*types[index], done.outputs[index], in));
      done.outputs[index] = std::move(shown);
    }
    return std::move(done.outputs);
  }

  basic_wrapped_function<Host> wrapped;
  const ready_check* check;  // may be null
  std::vector<const ctype*> types = wrapped.result_types();
};

// The parameters of a function that is about to be wrapped. They start with their declared names.
template <host Host>
class wrapping_rules {
 public:
  using context = typename Host::context;
  using value_type = typename Host::value;
  using wrapped = basic_wrapped_function<Host>;

  explicit wrapping_rules(basic_function<Host> plain) : function_{std::move(plain)} {
    const ctype& type = function_.type();
    for (std::size_t index = 0; index < type.parameters().size(); ++index)
      parameters_.push_back({std::string{type.traits().parameter(index).plain_name()}});
  }

  // `names` has a string for each parameter.
  result<void> rename(std::span<const value_type> names, context in = detail::no_context<Host>()) {
    for (std::size_t index = 0; index < parameters_.size() || index < names.size(); ++index) {
      const datum name =
          names.size() == parameters_.size() ? Host::inspect(in, names[index]) : datum{};
      if (!name.is_string()) {
        return error{errc::type_mismatch, function_.name() + " needs " +
                                              std::to_string(parameters_.size()) +
                                              " names, as strings"};
      }
      parameters_[index].name = name.string.view();
    }
    return {};
  }

  // With direction::in, `item` is the parameter's default. For an output, `item` may be null, or
  // give the length of an array. `key` is the parameter's index, or its name with or without the
  // leading `__` of system headers.
  result<void> set(const value_type& key, direction way, const value_type* item,
                   context in = detail::no_context<Host>()) {
    const result<typename wrapped::parameter&> found = find(key, in);
    if (!found) return found.error();
    if (way == direction::in) {
      found->default_value = *item;
      return {};
    }
    const value length = item != nullptr ? value::of(Host::inspect(in, *item)) : value{};
    const result<std::size_t> count = length.is_null() ? 0U : length.as<std::size_t>();
    if (!count) return count.error();
    found->direction = way;
    found->length = *count;
    return {};
  }

  result<wrapped> finish(context in = detail::no_context<Host>()) const {
    return wrapped{function_}.with_parameters(parameters_, in);
  }
  // `check_name` is null, or a string for find_check().
  result<checked_wrapper<Host>> finish(const value_type* check_name, context in) const {
    MORTISE_TRY_LET(made, finish(in));
    if (check_name == nullptr) return checked_wrapper<Host>{std::move(made), nullptr};
    const datum name = Host::inspect(in, *check_name);
    MORTISE_TRY_LET(
        check, find_check(name.is_string() ? name.string.view() : "", function_.type().element()));
    return checked_wrapper<Host>{std::move(made), &check};
  }

 private:
  result<typename wrapped::parameter&> find(const value_type& key, context in) {
    const result<selector> part = c_values<Host>::part_for(key, in);
    for (std::size_t index = 0; part && index < parameters_.size(); ++index) {
      const std::string& name = parameters_[index].name;
      if (part->is_index() ? part->index() == index
                           : !name.empty() && (name == part->path() || "__" + name == part->path()))
        return parameters_[index];
    }
    return error{errc::invalid_argument, function_.name() + " has no parameter " +
                                             value::of(Host::inspect(in, key)).to_string()};
  }

  std::vector<typename wrapped::parameter> parameters_;
  basic_function<Host> function_;
};

}  // namespace MORTISE_NAMESPACE
