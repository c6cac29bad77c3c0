// Calls that the loop's fast paths do not handle, and the stack that calls run on.
#include <algorithm>

#include "src/eval/machine.h"

namespace MORTISE_NAMESPACE::eval {
namespace {

constexpr std::size_t smallest_chunk = 256;
constexpr std::size_t largest_chunk = std::size_t{1} << 20;
constexpr std::size_t max_idle_stacks = 8;

// The result points into the registers or, for an `f(*args)` call, into `spread`.
result<call_arguments> arguments_of(runtime& in, const step& call, const value* first,
                                    value_array& spread) {
  call_arguments given{{first, static_cast<std::size_t>(call.c)}};
  if ((call.mode & call_has_receiver) != 0 && call.c != 0 && is_unbound(*first))
    given.all = given.all.subspan(1);
  if ((call.mode & call_has_names) != 0) {
    const tuple* const names = given.all.empty() ? nullptr : as<tuple>(given.all.back());
    if (names == nullptr || names->items.size() >= given.all.size() ||
        !std::ranges::all_of(names->items, &is_text))
      return fail(TypeError, "a call's keywords must be a tuple of their names");
    given = {given.all.first(given.all.size() - 1), names->items};
  }
  if ((call.mode & call_has_spread) == 0) return given;
  if (given.positional().size() != 1) return fail(TypeError, "a call can spread only one sequence");
  MORTISE_TRY_LET(items, items_of(in, given.all.front()));
  for (const value& keyword : given.keywords()) MORTISE_TRY(items.push_back(keyword));
  spread = std::move(items);
  return call_arguments{spread, given.names};
}

}  // namespace

result<activation&> call_stack::prepare(activation* outer, function& called, value* wanted) {
  const auto needed = static_cast<std::size_t>(called.register_count);
  value* chunk_end = outer != nullptr ? outer->chunk_end : nullptr;
  if (outer == nullptr || called.register_count > chunk_end - wanted) {
    auto chunk = outer == nullptr ? chunks_.begin()
                                  : std::ranges::find(chunks_, chunk_end, &value_array::end) + 1;
    while (chunk != chunks_.end() && chunk->size() < needed) ++chunk;
    if (chunk == chunks_.end()) {
      const std::size_t size = std::max(
          needed,
          std::min(smallest_chunk << std::min<std::size_t>(chunks_.size(), 12), largest_chunk));
      value_array made;
      MORTISE_TRY(made.reserve(size));
      while (made.size() < size) MORTISE_TRY(made.push_back({}));
      chunk = chunks_.insert(chunk, std::move(made));
    }
    wanted = chunk->begin();
    chunk_end = chunk->end();
  }
  activation*& next = outer != nullptr ? outer->inner : first_;
  if (next == nullptr) next = &activations_.emplace_back(called.body->info, outer, *this);
  next->start(called, wanted, chunk_end);
  return *next;
}

void call_stack::clear_abandoned() noexcept {
  const bool are_forgotten = thread->restore_frames(outer_frames);
  for (frame* next = are_forgotten ? nullptr : thread->running_frame(); next != nullptr;) {
    activation* const own = activation::from(std::exchange(next, next->back()));
    if (own == nullptr || own->stack != this) continue;
    thread->pop_heap_frame(*own);
    if (own == first_) break;
  }
  for (value_array& chunk : chunks_) release_all(chunk.begin(), chunk.end());
  for (activation& each : activations_) each.spread = {};
  is_running = false;
}

call_stack* machine::take_stack(runtime& of, thread_state& on) {
  auto& idle = of.parts().idle_stacks;
  call_stack* const taken = idle.empty() ? new call_stack : idle.back().release();
  if (!idle.empty()) idle.pop_back();
  taken->owner = &of;
  taken->thread = &on;
  taken->outer_frames = on.save_frames();
  return taken;
}

void machine::recycle_stack(void* stack) noexcept {
  std::unique_ptr<call_stack> used{static_cast<call_stack*>(stack)};
  if (used->is_running) [[unlikely]]
    used->clear_abandoned();
  used->forget_parking();
  used->first_callee = {};
  auto& idle = used->owner->parts().idle_stacks;
  if (used->is_small() && idle.size() < max_idle_stacks) idle.push_back(std::move(used));
}

error machine::make_room_and_fail() {
  runtime_.parts().renew_reserve();
  return out_of_memory();
}

result<activation&> machine::push(activation* outer, function& called, value* wanted,
                                  const value_array& bound) {
  MORTISE_TRY_LET(next, stack_->prepare(outer, called, wanted));
  MORTISE_TRY(thread_.push_heap_frame(next));
  std::ranges::move(bound, next.registers);
  return next;
}

result<value> machine::call_plainly(function& called, std::span<const value> arguments) {
  stack_->first_callee = ref<function>::share(&called);
  activation* first = stack_->restart(called);
  if (first == nullptr) [[unlikely]] {
    MORTISE_TRY_LET(made, stack_->prepare(nullptr, called, nullptr));
    first = &made;
  }
  MORTISE_TRY(thread_.push_heap_frame(*first));
  for (value* to = first->registers; const value& each : arguments) put(*to++, copy_words(each));
  return run(*first);
}

result<activation&> machine::enter(function& called, const call_arguments& arguments) {
  stack_->first_callee = ref<function>::share(&called);
  MORTISE_TRY_LET(bound, bind_arguments(runtime_, called, arguments));
  return push(nullptr, called, nullptr, bound);
}

result<value> call_object(runtime& in, const value& callee, const call_arguments& arguments) {
  if (native_function* const native = as<native_function>(callee)) {
    result<value> returned = native->call(in, arguments);
    const bool is_plain = !returned || returned->heap_object() == nullptr;
    return is_plain ? std::move(returned) : in.admit(*returned);
  }
  if (const std::optional<exception_class> kind = as_class(callee))
    return construct_exception(in, *kind, arguments);
  const container* const held = as_container(callee);
  if (held != nullptr && type_of(*held).call != nullptr)
    return type_of(*held).call(in, callee, arguments);
  return dialect_of(in).call(in, callee, arguments);
}

result<activation&> machine::call_or_fail(activation& current) {
  const step& call = *current.at;
  value& callee = current.reg(call.b);
  value* const first = &callee + 1;
  MORTISE_TRY_LET(arguments, arguments_of(runtime_, call, first, current.spread));
  const struct spread_guard {
    ~spread_guard() {
      if (spread.size() != 0) spread = {};
    }
    value_array& spread;
  } afterwards{current.spread};
  if (function* const called = as<function>(callee)) {
    MORTISE_TRY_LET(bound, bind_arguments(runtime_, *called, arguments));
    release_all(first, first + call.c);
    return push(&current, *called, first, bound);
  }

  const container* const held = as_container(callee);
  const bool has_events =
      thread_.is_traced() &&
      (held != nullptr ? type_of(*held).is_native : as<native_function>(callee) != nullptr);
  if (has_events) MORTISE_TRY(thread_.fire(trace_event::c_call, &callee));
  result<value> returned = call_object(runtime_, callee, arguments);
  stack_->follow_fiber(current);
  if (has_events)
    MORTISE_TRY(thread_.fire(returned ? trace_event::c_return : trace_event::c_exception, &callee));
  if (!returned) return returned.error();
  release_all(&callee, first + call.c);
  current.reg(call.a) = *std::move(returned);
  MORTISE_TRY(thread_.checkpoint());
  return current;
}

value_words machine::call_native(native_function& called, std::span<value> arguments) {
  const value_words returned =
      words_from(unless_out_of_memory([&] { return called.call(runtime_, {arguments}); }));
  release_all(arguments.data(), arguments.data() + arguments.size());
  return returned;
}

value_words machine::admit(value_words returned) {
  if (returned.tag != tag::failure && !tag_needs_admission(returned.tag)) return returned;
  result<value> given = value_access::adopt(returned);
  if (given && needs_admission(*given)) given = runtime_.admit(*given);
  if (given) return words_from(std::move(given));
  fail_with(given.error());
  return {tag::failure, 0};
}

value_words machine::item_of(const value& from, const value& key) {
  const value_words found = words_from(unless_out_of_memory([&] {
    return is_c_value(from) ? rules_.get_item(runtime_, from, key) : get_item(runtime_, from, key);
  }));
  return found.tag == tag::failure ? admit(found) : found;
}

value_words machine::field_of(const value& of, const value& name, field_cache& cache) {
  const value_words found = words_from(
      unless_out_of_memory([&] { return rules_.get_field(runtime_, of, bytes_of(name), cache); }));
  return found.tag == tag::failure ? admit(found) : found;
}

bool machine::set_field(const value& of, const value& name, field_cache& cache, const value& item) {
  return succeeded(unless_out_of_memory(
      [&] { return rules_.set_field(runtime_, of, bytes_of(name), cache, item); }));
}

bool machine::set_c_item(const value& into, const value& key, const value& item) {
  return succeeded(
      unless_out_of_memory([&] { return rules_.set_item(runtime_, into, key, &item); }));
}

activation* machine::call(activation& current) {
  const result<activation&> next = unless_out_of_memory([&] { return call_or_fail(current); });
  if (next) [[likely]]
    return &*next;
  fail_with(next.error());
  return nullptr;
}

}  // namespace MORTISE_NAMESPACE::eval
