// A run-time function with the conveniences of ctypes: names, defaults and outputs for its
// parameters, converters, and a check of its result.
//
// Each with_...() returns a new function, and leaves the original unchanged. Several threads may
// call a function at once, if its converters, check and host allow that.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <mortise/call/checks.h>
#include <mortise/call/function.h>
#include <mortise/data/pointer_target.h>
#include <mortise/value/callable.h>

namespace MORTISE_NAMESPACE {

enum class direction : std::uint8_t {
  in,     // passed by position or name; otherwise the default is used
  out,    // C gets a pointer to a new object, which is returned; the caller passes nothing
  inout,  // like `out`, but the object starts as the value passed; a cdata is used in place
  fixed,  // always the default, or zero if there is no default
};

namespace detail {

struct parameter_flags {
  mortise::direction direction = direction::in;
  std::string name;
  std::size_t length = 0;
  bool has_default = false;
  // The index of the parameter that supplies `length` in each call, if the declaration names one.
  std::size_t length_parameter = parameter_traits::no_parameter;
};

// Fills in any names and lengths that `flags` lacks from the function's declaration.
void add_declared(const binding& function, std::span<parameter_flags> flags);
result<void> check_flags(const binding& function, std::span<const parameter_flags> flags);

// Returns `flags` with its length set from `count`, the argument for its `length_parameter`.
parameter_flags with_length(parameter_flags flags, const datum& count);

// match_arguments() returns the index of each parameter's argument, counting the positional
// arguments first and then the named ones. The index is `unsupplied` if the parameter has no
// argument.
inline constexpr std::size_t unsupplied = ~std::size_t{};
result<std::vector<std::size_t>> match_arguments(const binding& function,
                                                 std::span<const parameter_flags> flags,
                                                 std::size_t positional,
                                                 std::span<const std::string_view> names);

// Gives each pointer argument a known owner, so that an output that points into the argument can
// keep it alive.
class output_frame {
 public:
  explicit output_frame(const binding& function) noexcept : function_{function} {}

  // Returns the argument to pass instead of `given`, or nullopt to pass `given` itself. `given` may
  // be null.
  result<std::optional<datum>> prepare(std::size_t index, const parameter_flags& flags,
                                       const host_value* given, bool is_default);
  // Called after the call. Returns each output, in order.
  result<std::vector<loaded>> finish();

  error about(std::size_t index, const parameter_flags& flags, error failure) const;

 private:
  const binding& function_;
  std::vector<ref<region>> owners_;
  std::vector<ref<data_object>> outputs_;
};

}  // namespace detail

template <host Host>
class basic_wrapped_function {
 public:
  using context = typename Host::context;
  using value_type = typename Host::value;
  using named_argument = std::pair<std::string_view, value_type>;
  using converter = detail::shared_function<value_type, const value_type&, context>;

  struct parameter {
    std::string name{};
    mortise::direction direction = direction::in;
    std::optional<value_type> default_value{};
    std::size_t length = 0;  // for an output that is an array
  };

  struct outcome {
    value_type returned;  // what C returned; present even if there are outputs
    std::vector<value_type> outputs;
  };

  // What a check sees after every completed call. errno is in saved_errno().
  struct report {
    const outcome& results;
    std::span<const value_type> arguments;  // one for each parameter, as passed to C
    context in;
  };

  explicit basic_wrapped_function(basic_function<Host> wrapped)
      : function_{std::move(wrapped)},
        flags_(function_.type().parameters().size()),
        defaults_(flags_.size()),
        converters_(flags_.size()) {
    detail::add_declared(function_.bound(), flags_);
  }

  // `parameters` must have one element for each parameter of the function.
  result<basic_wrapped_function> with_parameters(const std::vector<parameter>& parameters,
                                                 context in = detail::no_context<Host>()) const {
    basic_wrapped_function made = *this;
    made.flags_.clear();
    made.defaults_.clear();
    for (const parameter& next : parameters) {
      made.flags_.push_back(
          {next.direction, next.name, next.length, next.default_value.has_value()});
      result<ref<region>> pin =
          next.default_value ? erase(in, *next.default_value).pin() : ref<region>{};
      if (!pin) return std::move(pin).error();
      made.defaults_.push_back(*std::move(pin));
    }
    detail::add_declared(function_.bound(), made.flags_);
    if (auto valid = detail::check_flags(function_.bound(), made.flags_); !valid)
      return std::move(valid).error();
    return made;
  }
  // `convert` runs on that parameter's argument or default before the usual conversion, like
  // ctypes' from_param.
  result<basic_wrapped_function> with_converter(std::size_t index, converter convert) const {
    if (index >= converters_.size())
      return error{errc::out_of_range,
                   function_.name() + " has no parameter " + std::to_string(index)};
    basic_wrapped_function made = *this;
    made.converters_[index] = std::move(convert);
    return made;
  }
  // `convert` runs on what C returned, after the check.
  basic_wrapped_function with_result_converter(converter convert) const {
    basic_wrapped_function made = *this;
    made.result_converter_ = std::move(convert);
    return made;
  }
  basic_wrapped_function with_errcheck(detail::shared_function<void, const report&> check) const {
    basic_wrapped_function made = *this;
    made.check_ = std::move(check);
    made.clears_errno_ = false;
    return made;
  }
  // Also sets errno to 0 before each call, so that a stale errno is not reported as the cause.
  basic_wrapped_function with_errcheck(result_check check) const {
    basic_wrapped_function made = with_errcheck(
        [check, type = &function_.type().element()](const report& done) MORTISE_DETAIL_ANY_TARGET {
          return check(*type, Host::inspect(done.in, done.results.returned), saved_errno());
        });
    made.clears_errno_ = true;
    return made;
  }

  result<outcome> call(std::span<const value_type> positional,
                       std::span<const named_argument> named = {},
                       context in = detail::no_context<Host>()) const {
    const jump_safe<call_parts> parts{function_.bound()};
    auto& [frame, arguments] = *parts;
    if (auto gathered = gather(*parts, positional, named, in); !gathered)
      return std::move(gathered).error();
    if (clears_errno_) clear_saved_errors();
    result<value_type> returned = function_.call(arguments, in);
    if (!returned) return std::move(returned).error();

    outcome results{*std::move(returned), {}};
    const result<std::vector<detail::loaded>> outputs = frame.finish();
    if (!outputs) return outputs.error();
    for (const detail::loaded& output : *outputs) {
      result<value_type> made = detail::to_host<Host>(in, output);
      if (!made) return detail::in_result_of(function_.bound(), std::move(made).error());
      results.outputs.push_back(*std::move(made));
    }
    if (result<void> verdict = check_ ? check_({results, arguments, in}) : result<void>{};
        !verdict) {
      return std::move(verdict).error().prefixed(function_.name() + ": ");
    }
    if (result_converter_) {
      result<value_type> converted = result_converter_(results.returned, in);
      if (!converted) return detail::in_result_of(function_.bound(), std::move(converted).error());
      results.returned = *std::move(converted);
    }
    return results;
  }

  // The type of C's result, and then of each output.
  std::vector<const ctype*> result_types() const {
    std::vector<const ctype*> types{&function_.type().element()};
    for (std::size_t index = 0; index < flags_.size(); ++index) {
      const direction way = flags_[index].direction;
      if (way == direction::out || way == direction::inout)
        types.push_back(&function_.type().parameters()[index]->element());
    }
    return types;
  }

  // For a garbage collector: the pins of the default values. Some of them may be null.
  std::span<const ref<region>> default_pins() const noexcept { return defaults_; }

  template <class... Arguments>
    requires std::is_same_v<Host, builtin_host>
  result<outcome> operator()(Arguments&&... arguments) const {
    const std::array<value, sizeof...(Arguments)> values{
        detail::borrowed(std::forward<Arguments>(arguments))...};
    return call(values);
  }

 private:
  static detail::host_value erase(const context& in, const value_type& erased) {
    return detail::host_adapter<Host>::erase(in, &erased);
  }

  struct call_parts {
    explicit call_parts(const detail::binding& called) noexcept : frame{called} {}
    detail::output_frame frame;
    std::vector<value_type> arguments;
  };

  result<void> gather(call_parts& parts, std::span<const value_type> positional,
                      std::span<const named_argument> named, context in) const {
    auto& [frame, arguments] = parts;
    std::vector<std::string_view> names;
    names.reserve(named.size());
    for (const named_argument& argument : named) names.push_back(argument.first);
    const result<std::vector<std::size_t>> sources =
        detail::match_arguments(function_.bound(), flags_, positional.size(), names);
    if (!sources) return sources.error();

    const auto given_for = [&](std::size_t index) -> const value_type* {
      const std::size_t source = index < sources->size() ? (*sources)[index] : detail::unsupplied;
      return source == detail::unsupplied ? nullptr
             : source < positional.size() ? &positional[source]
                                          : &named[source - positional.size()].second;
    };
    arguments.reserve(sources->size());
    for (std::size_t index = 0; index < sources->size(); ++index) {
      const value_type* const given = given_for(index);
      if (index >= flags_.size()) {
        arguments.push_back(*given);
        continue;
      }
      const value_type* const count = given_for(flags_[index].length_parameter);
      result<value_type> next =
          count == nullptr
              ? argument_for(frame, index, flags_[index], given, in)
              : argument_for(frame, index,
                             detail::with_length(flags_[index], Host::inspect(in, *count)), given,
                             in);
      if (!next) return frame.about(index, flags_[index], std::move(next).error());
      arguments.push_back(*std::move(next));
    }
    return {};
  }

  result<value_type> argument_for(detail::output_frame& frame, std::size_t index,
                                  const detail::parameter_flags& flags, const value_type* given,
                                  context in) const {
    std::optional<result<value_type>> chosen;
    if (given != nullptr) {
      chosen.emplace(*given);
    } else if (defaults_[index]) {
      chosen.emplace(detail::host_adapter<Host>::pinned_value(in, *defaults_[index]));
    }
    if (chosen && *chosen && converters_[index]) chosen = converters_[index](**chosen, in);
    if (chosen && !*chosen) return *std::move(chosen);
    const detail::host_value erased = chosen ? erase(in, **chosen) : detail::host_value{};
    const result<std::optional<datum>> replacement =
        frame.prepare(index, flags, chosen ? &erased : nullptr, given == nullptr);
    if (!replacement) return replacement.error();
    return *replacement ? Host::make(in, **replacement) : *std::move(chosen);
  }

  basic_function<Host> function_;
  std::vector<detail::parameter_flags> flags_;
  std::vector<ref<region>> defaults_;  // the host's pins
  std::vector<converter> converters_;
  converter result_converter_;
  detail::shared_function<void, const report&> check_;
  bool clears_errno_ = false;
};

using wrapped_function = basic_wrapped_function<builtin_host>;

}  // namespace MORTISE_NAMESPACE
