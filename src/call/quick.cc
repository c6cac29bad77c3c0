// Checked calls for the built-in host, whose values can often go to C with no conversion.
#include "src/call/quick.h"

#include <alloca.h>

#include <algorithm>
#include <cerrno>
#include <cfloat>
#include <cstring>

#include <mortise/value/builtin_host.h>

#include "src/call/checked.h"
#include "src/data/small_data.h"
#include "src/value/strings.h"

namespace mortise::detail {
namespace {

void make_check(void* place, const ctype& type, std::size_t index) {
  quick_check& check = *::new (place) quick_check{};
  check.value_offset = static_cast<std::uint32_t>(index * sizeof(value));
  const auto expect = [&check](std::uintptr_t kind) {
    check.tag.store(kind, std::memory_order_relaxed);
  };
  if (travels_as_real(type)) {
    check.is_float = type.scalar() == scalar::float32;
    expect(tag::real);
  } else if (type.is_record()) {
    expect(tag::data);
  } else if (type.scalar() == scalar::boolean) {
    expect(tag::boolean);
  } else if (type.is_integral() && travels_as_integer(type)) {
    // An integer's payload is signed, so the upper half of uint64_t goes the long way.
    const std::size_t bits = 8 * type.size();
    expect(tag::integer);
    check.low = type.is_signed() ? ~low_bits<std::uint64_t>(bits - 1) : 0;
    check.span = low_bits<std::uint64_t>(type.is_signed() ? bits : std::min<std::size_t>(bits, 63));
  }
}

// After the full rules have taken these arguments, pointers of the same types can skip them.
// Only tags that hold no count will do, since nothing keeps their types alive.
void remember_pointer_tags(const bound_function& function, const value* arguments) {
  const ctype& returns = function.signature->element();
  const bool may_return_text = returns.kind() == type_kind::pointer || returns.is_record();
  for (const quick_check& check : std::span{checks_of(function), function.parameter_count}) {
    const ctype& parameter = *function.signature->parameters()[check.index()];
    if (parameter.kind() != type_kind::pointer) continue;
    const std::uintptr_t given = words_at(arguments, check).tag;
    const bool is_plain_text =
        given == tag::borrowed_text && !may_return_text && !is_wide_character(parameter.element());
    const bool is_static_pointer = given >= tag::first_pointer && (given & tag::counted) == 0;
    if ((given == tag::null || is_plain_text || is_static_pointer) &&
        check.tag.load(std::memory_order_relaxed) != given) {
      check.tag.store(given, std::memory_order_relaxed);
    }
  }
}

// An integer for a real that surely holds it.
bool take_integer_as_real(const quick_check& check, const value_words& given, std::uint64_t& word) {
  const auto number = static_cast<std::int64_t>(given.payload);
  const std::int64_t most = std::int64_t{1} << (check.is_float ? FLT_MANT_DIG : DBL_MANT_DIG);
  return given.tag == tag::integer && number >= -most && number <= most &&
         take_word(check, {tag::real, std::bit_cast<std::uint64_t>(static_cast<double>(number))},
                   word);
}

// Text or bytes for a C string, where no result can point into it. Null if it is not that.
region* take_string(const bound_function& function, const quick_check& check,
                    const value_words& given, std::uint64_t& word) {
  const ctype& type = *function.signature->parameters()[check.index()];
  if ((given.tag != tag::text && given.tag != tag::bytes) || type.kind() != type_kind::pointer ||
      !type.element().is_const() || type.element().scalar() != scalar::plain_char ||
      function.signature->element().kind() == type_kind::pointer)
    return nullptr;
  auto* const text = static_cast<region*>(reinterpret_cast<object*>(given.payload));
  word = reinterpret_cast<std::uintptr_t>(text->address);
  return std::memchr(text->address, 0, text->size - 1) == nullptr ? text : nullptr;
}

value_words call_in_full(const bound_function& function, const value* arguments,
                         std::size_t count) {
  constexpr builtin_host::context none;
  result<loaded> returned =
      call_checked(function, host_adapter<builtin_host>::erase(none, arguments), count);
  if (!returned) return failure_words(std::move(returned).error());
  remember_pointer_tags(function, arguments);
  return value_access::leak(value::of(returned->shown));
}

value_words scalar_words(const bound_function& function, std::uint64_t payload) {
  const quick_result& rule = function.scalar_result;
  const ctype& type = function.signature->element();
  if (!needs_attention(rule, payload)) return {rule.tag, payload};
  if (rule.tag == tag::integer) return {tag::large_integer, payload};
  if (rule.tag == tag::real)
    return value_access::leak(std::bit_cast<float>(static_cast<std::uint32_t>(payload)));
  retain(*data_of(type).owner);
  return {rule.tag | tag::counted, payload};
}

// For a signature that is not all scalars, of whose parameters `quick` are scalars or structs.
void prepare_record_thunk(bound_function& function, std::size_t quick, bool has_scalar_result) {
  const ctype& returns = function.signature->element().canonical();
  const bool returns_record = returns.is_record() && is_small(returns);
  if (quick != function.parameter_count || !(returns_record || has_scalar_result) ||
      function.stack_needed > most_untested_stack)
    return;
  if (const binding::checked_thunk thunk = find_record_thunk(returns_record, quick)) {
    function.checked = thunk;
    function.parameter_types = function.signature->parameters().data();
    function.record_result = returns_record ? &returns : nullptr;
  }
}

}  // namespace

void prepare_checks(bound_function& function) {
  const std::span<const ctype* const> parameters = function.signature->parameters();
  std::size_t integers = 0;
  std::size_t reals = 0;
  std::size_t records = 0;
  for (const ctype* type : parameters) {
    if (travels_as_integer(*type)) {
      ++integers;
    } else if (travels_as_real(*type)) {
      ++reals;
    } else if (type->is_record()) {
      ++records;
    }
  }
  const ctype& returns = function.signature->element();
  const bool has_scalar_result = returns.kind() == type_kind::void_type ||
                                 travels_as_integer(returns) || travels_as_real(returns);
  const bool is_scalar = has_scalar_result && integers + reals == parameters.size();
  const binding::checked_thunk thunk =
      is_scalar && function.used == backend::native && !function.promoted
          ? find_checked_thunk(returns, integers, reals)
          : nullptr;

  function.checked = thunk != nullptr ? thunk : &call_without_thunk;
  function.attached = thunk != nullptr ? find_leaving_thunk(integers, reals) : nullptr;
  if (function.attached == nullptr) function.attached = &call_without_thunk;
  function.parameter_count = parameters.size();
  function.is_scalar = is_scalar;
  if (has_scalar_result) function.scalar_result = result_rule(returns);
  if (!is_scalar) prepare_record_thunk(function, integers + reals + records, has_scalar_result);

  auto* next = const_cast<quick_check*>(checks_of(function));
  quick_check* next_real = next + integers;
  for (std::size_t index = 0; index < parameters.size(); ++index) {
    const ctype& type = *parameters[index];
    make_check(thunk != nullptr && travels_as_real(type) ? next_real++ : next++, type, index);
  }
}

value_words call_with_values(const binding* function, const value* arguments, std::size_t count,
                             thread_block* thread) {
  return function->attached(function, arguments, count, thread);
}

value_words call_without_thunk(const binding* function, const value* arguments, std::size_t count,
                               thread_block* /*thread*/) {
  const bound_function& bound = as_bound(function);
  if (!bound.is_scalar || count != bound.parameter_count)
    return call_in_full(bound, arguments, count);

  // On a little-endian machine, a word's address is that of any narrower integer in it.
  auto* const words = static_cast<std::uint64_t*>(alloca((count + 1) * sizeof(std::uint64_t)));
  auto* const addresses = static_cast<void**>(alloca((count + 1) * sizeof(void*)));
  auto* const strings = static_cast<region**>(alloca((count + 1) * sizeof(void*)));
  std::size_t string_count = 0;
  for (const quick_check& check : std::span{checks_of(bound), count}) {
    const value_words& given = words_at(arguments, check);
    std::uint64_t& next = words[check.index()];
    addresses[check.index()] = &next;
    if (take_word(check, given, next) || take_integer_as_real(check, given, next)) continue;
    strings[string_count] = take_string(bound, check, given, next);
    if (strings[string_count++] == nullptr) return call_in_full(bound, arguments, count);
  }
  // A callback could overwrite the values that hold them.
  for (region* text : std::span{strings, string_count}) retain(*text);
  std::uint64_t word = 0;
  result<void> done = call_guarded(bound, &word, addresses);
  for (region* text : std::span{strings, string_count}) release(*text);
  if (!done) return failure_words(std::move(done).error());
  return scalar_words(bound, payload_of(bound.scalar_result, {word, std::bit_cast<double>(word)}));
}

value_words finish_plain(value_words returned) {
  this_thread.saved_errno = errno;
  if (this_thread.callback_error != nullptr) return failure_words(take_callback_error().error());
  return returned;
}

value_words finish_scalar(const bound_function& function, std::uint64_t payload) {
  const value_words failed = finish_plain({});
  return failed.tag == tag::failure ? failed : scalar_words(function, payload);
}

value_words finish_return(const bound_function& function, std::uint64_t payload,
                          result<void> back) {
  result<void> called = take_callback_error();
  if (back && called) return scalar_words(function, payload);
  return failure_words(std::move(back ? called : back).error());
}

}  // namespace mortise::detail
