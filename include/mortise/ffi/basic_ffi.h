// All that cffi's FFI object does, for any host. A VM's adapter adds only its language's syntax and
// values; docs/your-vm.md builds one.
//
// It inherits its declarations and types from type_registry.h, and the operations on C values from
// c_values.h. One thread at a time may use it. Callbacks and finalisers need Host::call.
#pragma once

#include <cstddef>
#include <cstring>
#include <optional>
#include <span>
#include <string_view>
#include <utility>

#include <mortise/call/folded_table.h>
#include <mortise/call/library.h>
#include <mortise/ffi/c_values.h>
#include <mortise/ffi/keeping.h>
#include <mortise/ffi/type_registry.h>

namespace MORTISE_NAMESPACE {

template <host Host>
class basic_ffi : public type_registry, public c_values<Host> {
  using values = c_values<Host>;
  using values::erase;
  using values::none;

 public:
  using context = typename Host::context;
  using value_type = typename Host::value;

  using type_registry::type_registry;
  // Functions then use the table's folded steps.
  explicit basic_ffi(const folded_table<Host>& table) : type_registry{table}, folded_{&table} {}
  // Frees the kept callbacks, and any cycles of pins. Finalisers that are still due run later, when
  // their data is released, unless run_finalisers() has run them.
  ~basic_ffi() { detail::free_kept_callbacks(*kept_); }

  // Callbacks and finalisers then enter `vm` and get `stored` as their context, instead of the
  // attachment and the context with which they are made. Both must outlive this FFI.
  void set_attachment(attachment& vm, context stored = none()) noexcept {
    vm_ = &vm;
    stored_context_ = stored;
  }

  // A cdata's own size, which includes its flexible array.
  static std::optional<std::size_t> size_of(const value_type& given, context in = none()) {
    const datum inspected = Host::inspect(in, given);
    if (inspected.kind == value_kind::data) return inspected.data->size;
    return inspected.kind == value_kind::buffer ? std::optional{inspected.buffer.size}
                                                : std::nullopt;
  }

  // New zeroed data. `initial`, which may be null, also gives the length of a flexible array: as a
  // number, or by its items.
  result<value_type> make(const ctype& type, const value_type* initial, context in = none()) {
    const detail::host_value source = detail::host_adapter<Host>::erase(in, initial);
    return hand_over(detail::new_data(type, initial != nullptr ? &source : nullptr), in);
  }
  // cffi's `new`: for a pointer type, a pointer to new data; for an array type, the array.
  result<value_type> make_pointee(const ctype& type, const value_type* initial,
                                  context in = none()) {
    if (type.kind() == type_kind::array) return make(type, initial, in);
    const detail::host_value source = detail::host_adapter<Host>::erase(in, initial);
    return detail::host_value_of<Host>(
        detail::new_pointee(type, initial != nullptr ? &source : nullptr), in);
  }
  // LuaJIT's `new`, for a type that is called like a constructor. The arguments are the length of
  // any flexible array, and then one initialiser or several items. A single item fills a whole
  // array. A pointer, or a number of at most 64 bits, comes as a plain value.
  result<value_type> construct(const ctype& type, std::span<const value_type> arguments,
                               context in = none()) {
    if constexpr (detail::embeds_data<Host>) {
      if (arguments.empty() && type.is_complete() && detail::fits_in_host<Host>(type, type.size()))
        return embed(lasting(type), nullptr, in);
    }
    result<ref<detail::data_object>> made =
        detail::construct_data(type, erase(in, arguments), arguments.size());
    const bool is_word =
        type.size() <= 8 && type.kind() <= type_kind::pointer && type.kind() != type_kind::complex;
    if (!made || !is_word) return hand_over(std::move(made), in);
    result<value> loaded = cdata{*std::move(made)}.load();
    return detail::host_value_of<Host>(std::move(loaded), in);
  }

  // These four are as in c_values, and let collect_cycles() see what they change.
  MORTISE_ALWAYS_INLINE result<void> set(const value_type& of, const selector& part,
                                         const value_type& item, context in = none()) {
    return values::set(of, part, item, in, &cycles_);
  }
  template <class Missing>
  MORTISE_ALWAYS_INLINE result<void> set_or(const value_type& of, const selector& part,
                                            const value_type& item, Missing missing,
                                            context in = none()) {
    return values::set_or(of, part, item, missing, in, &cycles_);
  }
  result<void> assign(const value_type& data, const value_type& item, context in = none()) {
    return values::assign(data, item, in, &cycles_);
  }
  result<void> copy(const value_type& to, const value_type& from, std::size_t size,
                    context in = none()) {
    return values::copy(to, from, size, in, &cycles_);
  }
  // Frees data that only points at itself. Call it after each of the host's own collections.
  void collect_cycles() { cycles_.collect_if_due(); }

  result<basic_function<Host>> function(const library& from, std::string_view name,
                                        backend wanted = backend::automatic) const {
    const result<const declaration&> found = find(name.substr(0, name.find('@')));
    if (!found) return found.error();
    if (!detail::is_callable(*found)) return not_a(name, "function");
    if (folded_ != nullptr && wanted == backend::automatic && name == found->name)
      return folded_->function(from, name);
    return from.function<Host>(name, *found->type, wanted);
  }
  // A constant, the present value of a variable or a macro, or a function. A function comes from
  // Host::make_function or, without that, is a value for call(). So is a macro that is called.
  result<value_type> symbol(const library& from, std::string_view name, context in = none()) const {
    const result<const declaration&> found = find(name);
    if (!found) return found.error();
    if (found->value != nullptr) return detail::host_value_of<Host>(value{*found->value}, in);
    if (found->kind == declaration_kind::macro_value)
      return detail::host_value_of<Host>(macro_values_.read(from, *found), in);
    if constexpr (requires(basic_function<Host> bound) { Host::make_function(in, bound); }) {
      if (detail::is_callable(*found)) {
        result<basic_function<Host>> bound = function(from, name);
        return bound ? Host::make_function(in, *std::move(bound)) : std::move(bound).error();
      }
    }
    if (found->kind == declaration_kind::macro)
      return detail::host_value_of<Host>(detail::macro_object(from, *found), in);
    if (found->kind == declaration_kind::variable && !values::is_string_to_host(*found->type) &&
        (found->type->is_arithmetic() || found->type->kind() == type_kind::pointer))
      return detail::host_value_of<Host>(detail::variable_value(from, *found), in);
    result<value_type> pointer =
        detail::host_value_of<Host>(detail::symbol_pointer(from, found), in);
    const bool is_loaded = found->kind == declaration_kind::variable && found->type->is_complete();
    return pointer && is_loaded ? values::get(*pointer, 0, in) : std::move(pointer);
  }
  // Whether symbol() can change, so that a host must not cache it.
  bool is_variable(std::string_view name) const {
    const result<const declaration&> found = find(name);
    return found && (found->kind == declaration_kind::variable ||
                     found->kind == declaration_kind::macro_value);
  }
  result<void> set_symbol(const library& from, std::string_view name, const value_type& item,
                          context in = none()) {
    const result<const declaration&> found = find(name);
    if (!found) return found.error();
    if (found->kind != declaration_kind::variable || !found->type->is_complete())
      return not_a(name, "variable that can be set");
    const result<value_type> pointer = address_of_symbol(from, name, in);
    return pointer ? set(*pointer, 0, item, in) : pointer.error();
  }
  result<value_type> address_of_symbol(const library& from, std::string_view name,
                                       context in = none()) const {
    return detail::host_value_of<Host>(detail::symbol_pointer(from, find(name)), in);
  }

  // Calls a function pointer. Its signature is classified once, and not at each call.
  MORTISE_NOINLINE result<value_type> call(const value_type& pointer,
                                           std::span<const value_type> arguments,
                                           context in = none()) {
    const result<const detail::binding&> bound = called_pointers_.find(Host::inspect(in, pointer));
    if (!bound) return bound.error();
    // A callback may replace the cached binding.
    const auto kept = ref<detail::binding>::share(const_cast<detail::binding*>(&*bound));
    const jump_guard guard{&detail::called_pointers::release_abandoned, kept.get()};
    return detail::call_checked<Host>(*kept, kept->address, detail::thunk_for<Host>(*kept->layout),
                                      arguments, in);
  }

  struct callback_options {
    const value_type* fallback = nullptr;  // what C gets if the function fails
    bool leaves_c = false;                 // see leave_c_on_failure() in callback_handle.h
  };
  // A function pointer that calls `callee`, and works as long as the pointer or a pin on it lives.
  // `in` is stored, and must stay valid for as long.
  result<value_type> callback(const ctype& type, const value_type& callee,
                              const callback_options& options = {}, context in = none()) {
    return detail::host_value_of<Host>(make_callback(type, callee, options, in), in);
  }
  // A callback that works until free_callback(), for languages whose users expect that. Calls with
  // the same type and non-null `identity` share one callback, which then cannot be changed or
  // freed. The datum borrows `pointer_type`, and suits Host::as_callback.
  result<datum> keep_callback(const ctype& pointer_type, const value_type& callee,
                              const void* identity, context in = none()) {
    if (!is_function_pointer(pointer_type))
      return error{errc::type_mismatch, pointer_type.name() + " is not a function pointer"};
    if (void* const known = detail::share_kept_callback(*kept_, identity, pointer_type))
      return datum::of_pointer(pointer_type, known);
    const result<value> made = make_callback(pointer_type, callee, {}, in);
    if (!made) return made.error();
    detail::keep_callback(*kept_, *made, identity, pointer_type);
    return datum::of_pointer(pointer_type, made->inspect().pointer.address);
  }
  result<void> free_callback(const value_type& pointer, context in = none()) {
    const result<detail::callback_body&> body = claim_callback(pointer, in);
    if (!body) return body.error();
    detail::free_kept_callback(*kept_, body->address);
    return {};
  }
  result<void> set_callback(const value_type& pointer, const value_type& callee,
                            context in = none()) {
    result<ref<region>> pin = pin_callee(callee, in);
    const result<detail::callback_body&> body = pin ? claim_callback(pointer, in) : pin.error();
    if (!body) return body.error();
    static_cast<detail::callback_target&>(*body->pinned).callee = *std::move(pin);
    return {};
  }
  result<void> leave_c_on_failure(const value_type& pointer, context in = none()) {
    const result<detail::callback_body&> body = claim_callback(pointer, in);
    if (!body) return body.error();
    detail::leave_c_on_failure(*body);
    return {};
  }

  // Makes `failure` carry the host's own exception, so that Host::call can return it and the call
  // of C can raise the same object. exception_in() fails for any other error.
  static error with_exception(error failure, const value_type& raised, context in = none()) {
    const result<ref<region>> pin = erase(in, raised).pin();
    return pin ? std::move(failure).carrying(detail::pin_payload, pin->get()) : std::move(failure);
  }
  static result<value_type> exception_in(const error& failure, context in = none()) {
    const auto* const pinned = static_cast<const region*>(failure.payload(detail::pin_payload));
    if (pinned == nullptr) return error{errc::not_found, "this error carries no exception"};
    return detail::host_adapter<Host>::pinned_value(in, *pinned);
  }

  // The same pointer or cdata, which calls `callee(of)` once nothing derived from it is left. The
  // call goes through the attachment's dispose(). A null pointer gets no finaliser. The result is a
  // built-in value, so that a host can put it in a new object or in the old one.
  result<value> with_finaliser(const value_type& of, const value_type& callee,
                               context in = none()) {
    const result<detail::converted> given = detail::examine(erase(in, of));
    result<ref<region>> pin = given ? pin_callee(callee, in) : given.error();
    if (!pin) return std::move(pin).error();
    const in_attachment scope{vm_};
    return detail::guard_with(ref<detail::finaliser>::adopt(new detail::host_finaliser<Host>{
        *kept_, {*std::move(pin), value::of(given->inspected)}, stored_context_.value_or(in)}));
  }
  // Returns what was given to with_finaliser(), or null if the finaliser is not due any more.
  static result<value> cancel_finaliser(const value_type& guarded, context in = none()) {
    return detail::cancel_finaliser(Host::inspect(in, guarded));
  }
  // Runs all the finalisers that are still due, the newest first. Call it as the VM closes.
  void run_finalisers(context in = none()) {
    for (detail::finaliser_call due; (due = detail::take_newest_finaliser(*kept_)).function;)
      detail::run_finaliser<Host>(due, in);
  }

  // A `void *` that keeps `target` alive, for C to hand back. from_handle() refuses any other
  // pointer, and a handle that has been freed.
  result<value_type> new_handle(const value_type& target, context in = none()) {
    result<ref<region>> pin = erase(in, target).pin();
    if (!pin) return std::move(pin).error();
    return detail::host_value_of<Host>(detail::new_handle(*kept_, *std::move(pin)), in);
  }
  result<value_type> from_handle(const value_type& pointer, context in = none()) {
    const result<ref<region>> pin = detail::handle_target(*kept_, Host::inspect(in, pointer));
    return pin ? detail::host_adapter<Host>::pinned_value(in, **pin) : pin.error();
  }

  // Sets the errno that the next call starts with, and returns the previous one.
  static int exchange_errno(int number) noexcept {
    return std::exchange(detail::this_thread().saved.errno_number, number);
  }

 private:
  // Makes `vm` the current attachment, unless it is null.
  struct in_attachment {
    explicit in_attachment(attachment* vm) noexcept
        : is_needed{vm != nullptr}, previous{is_needed ? exchange_attachment(vm) : nullptr} {}
    ~in_attachment() {
      if (is_needed) exchange_attachment(previous);
    }
    bool is_needed;
    attachment* previous;
  };

  static error not_a(std::string_view name, const char* kind) {
    return {errc::not_found, "'" + std::string{name} + "' is not a " + kind};
  }

  // `contents` may be null, for zeroes.
  static result<value_type> embed(const ctype& type, const void* contents, context in) {
    void* bytes = nullptr;
    result<value_type> made = Host::make_embedded(in, type, type.size(), bytes);
    if (made && contents == nullptr) std::memset(bytes, 0, type.size());
    if (made && contents != nullptr) std::memcpy(bytes, contents, type.size());
    return made;
  }
  result<value_type> hand_over(result<ref<detail::data_object>>&& made, context in) {
    if (!made) return std::move(made).error();
    ref<detail::data_object> data = *std::move(made);
    if constexpr (detail::embeds_data<Host>) {
      if (data->pins == nullptr && data->size == data->type->size() &&
          detail::fits_in_host<Host>(*data->type, data->size)) {
        // The data is released first, since the host may longjmp.
        unsigned char contents[Host::largest_embedded];
        std::memcpy(contents, data->address, data->size);
        const ctype& type = lasting(*data->type);
        data = {};
        return embed(type, contents, in);
      }
    }
    const auto payload = reinterpret_cast<std::uintptr_t>(static_cast<object*>(data.leak()));
    return detail::host_value_of<Host>(detail::value_access::adopt({detail::tag::data, payload}),
                                       in);
  }

  static result<ref<region>> pin_callee(const value_type& callee, context in) {
    if constexpr (requires { Host::is_callable(in, callee); }) {
      if (!Host::is_callable(in, callee)) {
        return error{errc::type_mismatch,
                     "expected a function, not " + detail::describe(Host::inspect(in, callee))};
      }
    }
    return erase(in, callee).pin();
  }
  result<value> make_callback(const ctype& type, const value_type& callee,
                              const callback_options& options, context in) {
    const result<type_ref> signature = detail::callback_signature(type);
    result<ref<region>> pin = signature ? pin_callee(callee, in) : signature.error();
    if (!pin) return std::move(pin).error();
    const auto target =
        ref<detail::callback_target>::adopt(new detail::callback_target{*std::move(pin)});
    detail::callback_handler<Host> handler{target.get(), {}};
    for (const ctype* const parameter : (*signature)->parameters()) {
      if (values::is_string_to_host(*parameter))
        handler.character_parameters = (*signature)->parameters();
    }
    const in_attachment scope{vm_};
    const auto made = basic_runtime_callback<Host>::make(**signature, handler, options.fallback, in,
                                                         stored_context_.value_or(in));
    if (!made) return made.error();
    made->keep(target);
    if (options.leaves_c) made->leave_c_on_failure();
    return value::of(made->inspect());
  }
  result<detail::callback_body&> claim_callback(const value_type& pointer, context in) {
    return detail::claim_kept_callback(*kept_, Host::inspect(in, pointer));
  }

  const folded_table<Host>* folded_ = nullptr;
  attachment* vm_ = nullptr;
  std::optional<context> stored_context_;
  ref<object> kept_ = detail::make_kept_values();
  detail::called_pointers called_pointers_;
  mutable detail::macro_values macro_values_;
  cycle_collector cycles_;
};

}  // namespace MORTISE_NAMESPACE
