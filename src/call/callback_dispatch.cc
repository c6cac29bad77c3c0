// One call of a callback: finding its arguments, entering its attachment, and its failures.
#include <alloca.h>

#include <algorithm>
#include <cstdio>

#include <mortise/types/layout.h>
#include <mortise/value/convert.h>

#include "src/base/failure.h"
#include "src/base/kept_errno.h"
#include "src/call/callback_shape.h"
#include "src/data/roots.h"

namespace mortise {
namespace {

void print_error(const error& failure) noexcept {
  if (failure.code() == errc::closed) return;  // C threads often outlast an interpreter.
  std::fprintf(stderr, "mortise: a callback failed outside any checked call: %s\n",
               failure.message().c_str());
}

constinit std::atomic<callback_error_hook> error_hook{&print_error};

}  // namespace

callback_error_hook set_callback_error_hook(callback_error_hook hook) noexcept {
  return error_hook.exchange(hook != nullptr ? hook : &print_error);
}

namespace detail {
namespace {

constexpr std::size_t largest_in_registers = passing_probe::largest_in_registers;

struct alignas(largest_in_registers) gathered {
  unsigned char bytes[largest_in_registers];
};

// The VM's own work must not change the errno that C sees.
template <class Step>
auto keeping_errno(Step step) {
  const kept_errno guard;
  return step();
}

// A thread that holds another VM's lock gives it up meanwhile, or two VMs could wait on each other.
[[gnu::noinline]] result<void> invoke_at_home(callback_body& body, void* to,
                                              void* const* arguments) {
  attachment* const visitor = exchange_attachment(nullptr);
  result<void> done = keeping_errno([&] {
    if (visitor != nullptr) visitor->leave();
    return body.home->enter();
  });
  const bool has_entered = done.has_value();
  if (has_entered) {
    exchange_attachment(body.home);
    done = body.invoke(body, to, arguments);
  }
  result<void> back = keeping_errno([&] {
    if (has_entered) body.home->exit();
    exchange_attachment(visitor);
    return visitor != nullptr ? visitor->reenter() : result<void>{};
  });
  return done ? std::move(back) : std::move(done);
}

[[gnu::always_inline]] inline void run_body(const callback_slot& slot, callback_body* body,
                                            thread_block& thread, void* to,
                                            void* const* arguments) {
  if (body == nullptr) [[unlikely]] {
    return fail_callback(slot, to,
                         fail(errc::callback_released, "C called a callback of type ",
                              slot.shape->signature->name(), " that had been released"));
  }
  if (stack_is_exhausted(thread)) [[unlikely]] {
    return fail_callback(slot, to,
                         fail(errc::recursion, "callbacks have used up the thread's stack"));
  }
  const bool is_in_call = thread.is_in_checked_call;
  result<void> done = body->home == nullptr || body->home == thread.attached
                          ? body->invoke(*body, to, arguments)
                          : invoke_at_home(*body, to, arguments);
  thread.is_in_checked_call = is_in_call;
  if (!done) [[unlikely]]
    fail_callback(slot, to, std::move(done).error());
}

[[gnu::noinline]] std::size_t dispatch_any(const callback_slot& slot, register_image& registers,
                                           unsigned char* stack, void* memory) {
  const callback_shape& shape = *slot.shape;
  const running_callback running{slot};
  const std::size_t count = shape.parameter_count;
  auto* const arguments = static_cast<void**>(alloca((count + 1) * sizeof(void*)));
  // No more arguments than there are registers can need gathering. An empty one points at the last.
  gathered room[17];
  std::size_t used = 0;
  std::fill_n(arguments, count, &room[16]);
  for (const piece& part : shape.plan->arguments) {
    unsigned char* const from = place_of(part, registers, stack);
    void*& argument = arguments[part.argument];
    if (part.is_reference) {
      std::memcpy(static_cast<void*>(&argument), from, sizeof argument);
    } else if (part.where == place::stack) {
      argument = from;
    } else {
      if (argument == &room[16]) argument = &(room[used++] = {});
      std::memcpy(static_cast<unsigned char*>(argument) + part.offset, from, part.size);
    }
  }
  gathered returned{};
  run_body(slot, running.body(), this_thread, shape.plan->result_in_memory ? memory : &returned,
           arguments);
  for (const piece& part : shape.plan->result) {
    const std::uint64_t word =
        load_word(returned.bytes + part.offset, smaller(part.size, 8), part.is_signed);
    std::memcpy(place_of(part, registers, stack),
                part.size <= 8 ? static_cast<const void*>(&word) : returned.bytes + part.offset,
                larger(part.size, 8));
  }
  const bool is_x87 =
      !shape.plan->result.empty() && shape.plan->result[0].where == place::x87_register;
  return is_x87 ? shape.plan->result.size() : 0;
}

}  // namespace

void find_sources(callback_shape& shape) {
  const call_plan& plan = *shape.plan;
  const std::span<const ctype* const> types = shape.signature->parameters();
  const bool has_small_result =
      !plan.result_in_memory && shape.fallback.size() <= 8 && plan.result.size() <= 1;
  shape.is_direct = has_small_result && types.size() <= callback_shape::most_direct &&
                    plan.arguments.size() == types.size();
  for (std::size_t index = 0; shape.is_direct && index < types.size(); ++index) {
    const piece& part = plan.arguments[index];
    shape.is_direct =
        part.argument == index && !part.is_reference && part.size == types[index]->size();
    const std::size_t in_image = part.where == place::integer_register
                                     ? offsetof(register_image, integers) + 8 * part.index
                                     : offsetof(register_image, vectors) + 16 * part.index;
    shape.sources[index] = {
        static_cast<std::uint32_t>(part.where == place::stack ? part.index : in_image),
        part.where == place::stack};
  }
  if (!plan.result.empty())
    shape.result_places[0] = {0, static_cast<std::uint8_t>(plan.result[0].size),
                              plan.result[0].is_signed, 0};
}

// `used`, because link-time optimisation does not see the call in the trampolines' assembly.
[[gnu::used]] std::size_t mortise_dispatch_callback(const callback_slot* slot,
                                                    register_image* registers, unsigned char* stack,
                                                    void* memory) {
  thread_block& thread = this_thread;
  callback_thread* const lists = thread.callbacks;
  const callback_shape& shape = *slot->shape;
  if (lists == nullptr || !shape.is_direct) [[unlikely]]
    return dispatch_any(*slot, *registers, stack, memory);

  callback_body* const body = lists->push(*slot);
  void* arguments[callback_shape::most_direct];
  for (std::size_t index = 0; index < shape.parameter_count; ++index) {
    const callback_shape::source where = shape.sources[index];
    arguments[index] =
        (where.is_on_stack ? stack : reinterpret_cast<unsigned char*>(registers)) + where.offset;
  }
  std::uint64_t returned = 0;
  run_body(*slot, body, thread, &returned, arguments);
  const word_source result = shape.result_places[0];
  registers->integers[0] = returned =
      result.size != 0 ? load_word(&returned, result.size, result.is_signed) : 0;
  std::memcpy(registers->vectors[0], &returned, sizeof returned);
  lists->pop();
  return 0;
}

bool visit_home(attachment* home) noexcept {
  if (this_thread.attached != nullptr || !keeping_errno([home] { return home->enter(); }))
    return false;
  exchange_attachment(home);
  return true;
}

void leave_home(attachment& home) noexcept {
  keeping_errno([&home] { home.exit(); });
  exchange_attachment(nullptr);
}

void run_callback(const callback_slot& slot, void* result, void* const* arguments) {
  const running_callback running{slot};
  run_body(slot, running.body(), this_thread, result, arguments);
}

std::uint64_t run_callback(const callback_slot& slot, const std::uint64_t* words) {
  register_image registers{};
  std::copy_n(words, register_signature::integers, registers.integers);
  for (std::size_t index = 0; index < slot.shape->plan->vector_registers; ++index) {
    std::memcpy(registers.vectors[index], &words[register_signature::integers + index],
                sizeof *words);
  }
  mortise_dispatch_callback(&slot, &registers, nullptr, nullptr);
  const bool is_real = !slot.shape->plan->result.empty() &&
                       slot.shape->plan->result[0].where == place::vector_register;
  return is_real ? load_word(registers.vectors[0], 8, false) : registers.integers[0];
}

void fail_callback(const callback_slot& slot, void* result, error failure) {
  std::ranges::copy(slot.shape->fallback, static_cast<unsigned char*>(result));
  keeping_errno([&] {
    if (this_thread.is_in_checked_call) return set_callback_error(std::move(failure));
    error_hook.load()(failure);
  });
}

result<loaded> load_argument(const ctype& type, const void* address) {
  if (type.is_arithmetic()) return loaded{load_number(type, address)};
  if (type.kind() == type_kind::pointer)
    return loaded{datum::of_pointer(type, *static_cast<void* const*>(address))};
  if (type.kind() == type_kind::host_object)
    return fail(errc::unsupported, "nothing shows that C's pointer is a host's value");
  MORTISE_TRY_LET(copy, make_data(type.canonical()));
  std::memcpy(copy->address, address, type.size());
  return loaded{datum::of_data(*copy), std::move(copy)};
}

result<void> store_result(const ctype& type, const host_value& from, void* to) {
  if (type.kind() == type_kind::void_type) return {};
  result<void> done;
  if (const datum shown = from.inspect(); type.is_arithmetic() && shown.kind != value_kind::list) {
    done = store_number(type, shown, to);
  } else {
    const ref<data_object> root = make_bare_root(to, type.size());
    root->is_foreign = true;
    done = store({root.get(), &type, root->address, type.size(), false}, from);
  }
  if (done) return {};
  return std::move(done).error().prefixed("a callback's result: ");
}

}  // namespace detail
}  // namespace mortise
