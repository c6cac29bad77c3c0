// Checked calls that take or return structs, where each struct is a cdata already.
//
// Only a thread with no attachment comes this way. With a lock to drop, the arguments' storage must
// be held in place until it has been copied, which the general path does.
#include <cerrno>

#include <mortise/types/compare.h>

#include "src/call/quick.h"
#include "src/data/small_data.h"

namespace mortise::detail {
namespace {

[[gnu::always_inline]] inline bool take(const quick_check& check, const ctype* type,
                                        const value& argument, std::uint64_t& word,
                                        void*& address) {
  const value_words& given = value_access::words(argument);
  address = &word;
  if (!take_word(check, given, word)) return false;
  if (given.tag == tag::data) {
    const auto& data = *static_cast<const typed_region*>(reinterpret_cast<const object*>(word));
    address = data.address;
    return __builtin_expect(&*data.type == type, true) ||
           (data.size >= type->size() && compatible_unqualified(*type, *data.type));
  }
  return true;
}

// `Most` is the count of arguments, unless it is most_with_records.
template <bool ReturnsRecord, std::size_t Most>
value_words call_with_records(const binding* self, const value* arguments, std::size_t count,
                              thread_block* thread) {
  const bound_function& function = as_bound(self);
  const std::size_t wanted = Most == most_with_records ? function.parameter_count : Most;
  int* const errno_address = thread->undisturbed_errno;
  if (count != wanted || errno_address == nullptr) [[unlikely]]
    return call_without_thunk(self, arguments, count, thread);
  std::uint64_t words[Most];
  void* addresses[Most];
  addresses[0] = nullptr;
  for (std::size_t index = 0; index < wanted; ++index) {
    if (!take(checks_of(function)[index], function.parameter_types[index], arguments[index],
              words[index], addresses[index])) [[unlikely]]
      return call_without_thunk(self, arguments, count, thread);
  }

  const auto call = [&](void* returned) __attribute__((always_inline)) {
    *errno_address = thread->saved_errno;
    thread->is_in_checked_call = true;
    call_raw(function, returned, addresses);
    thread->is_in_checked_call = false;
    thread->saved_errno = *errno_address;
  };
  if constexpr (ReturnsRecord) {
    ref<data_object> made =
        make_small_data(*function.record_result, function.record_result->size());
    call(made->address);
    if (thread->callback_error != nullptr) [[unlikely]]
      return failure_words(take_callback_error().error());
    return {tag::data, reinterpret_cast<std::uintptr_t>(static_cast<object*>(made.leak()))};
  } else {
    std::uint64_t word = 0;
    call(&word);
    const quick_result& rule = function.scalar_result;
    const std::uint64_t payload = payload_of(rule, {word, std::bit_cast<double>(word)});
    if (thread->callback_error != nullptr || needs_attention(rule, payload)) [[unlikely]]
      return finish_scalar(function, payload);
    return {rule.tag, payload};
  }
}

template <bool ReturnsRecord>
binding::checked_thunk thunk_for(std::size_t count) {
  return count == 1   ? &call_with_records<ReturnsRecord, 1>
         : count == 2 ? &call_with_records<ReturnsRecord, 2>
                      : &call_with_records<ReturnsRecord, most_with_records>;
}

}  // namespace

binding::checked_thunk find_record_thunk(bool returns_record, std::size_t count) noexcept {
  if (count > most_with_records) return nullptr;
  return returns_record ? thunk_for<true>(count) : thunk_for<false>(count);
}

}  // namespace mortise::detail
