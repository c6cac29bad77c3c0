// Checks a signature, and chooses the back end that will call it.
#include <algorithm>

#include <mortise/types/builder.h>

#include "src/base/failure.h"
#include "src/call/bound.h"
#include "src/call/probe.h"

namespace mortise::detail {
namespace {

void visit_function(const object& function, object_visitor each, void* state) {
  if (const ref<object>& keeper = static_cast<const bound_function&>(function).keeper)
    each(*keeper, state);
}

void print_function(const object& function, std::string& out) {
  const auto& bound = static_cast<const bound_function&>(function);
  out += bound.signature->declaration(bound.name);
}

void destroy_function(object& dead) noexcept {
  auto& function = static_cast<bound_function&>(dead);
  function.~bound_function();
  ::operator delete(&function);
}

constexpr object_operations function_operations{"function", &destroy_function, &visit_function,
                                                &print_function};

[[gnu::always_inline]] inline result<void> check_by_value(const ctype& type) {
  if (!type.is_complete())
    return fail(errc::incomplete_type, "its size is not known; pass a pointer");
  if (type.is_big_endian())
    return fail(errc::unsupported, "C passes no number in big-endian order");
  if (type.is_partial() && type.fields().empty() && !has_probe(type)) {
    return undescribed_by_value(type);
  }
  return {};
}

bool has_only_plain_scalars(const ctype& signature) {
  const auto is_plain = [](const ctype* type) {
    return !type->is_record() && !type->has_elements() && type->kind() != type_kind::complex &&
           type->size() <= 8 && type->scalar() != scalar::float16;
  };
  return is_plain(&signature.element()) && std::ranges::all_of(signature.parameters(), is_plain);
}

result<void> prepare(bound_function& function, backend wanted) {
  const ctype& signature = *function.signature;
  MORTISE_TRY(check_signature(signature));
  if (wanted == backend::native && !is_x86_64) {
    return fail(errc::unsupported, "this machine has no native back end; use libffi");
  }
  function.used = wanted != backend::libffi && is_x86_64 ? backend::native : backend::libffi;
  if (function.promoted) {
    prepare_promotion(function);
    function.stack_needed = as_bound(function.promoted.get()).stack_needed;
    return {};
  }
  if (function.used == backend::libffi) {
    // We copy each argument once, and libffi twice.
    for (const ctype* type : signature.parameters()) function.stack_needed += 3 * type->size();
  }
  if (function.used == backend::libffi && (!has_classifier || has_only_plain_scalars(signature))) {
    return prepare_portable_libffi(function);
  }
  if constexpr (is_x86_64) {
    if (function.used == backend::native) return prepare_thunks(function);
  }
  return prepare_libffi(function);
}

ref<bound_function> start_binding(std::string_view name, void* address, const ctype& signature,
                                  ref<object> keeper) {
  void* const memory =
      ::operator new(sizeof(bound_function) + signature.parameters().size() * sizeof(quick_check));
  auto function = ref<bound_function>::adopt(::new (memory) bound_function{function_operations});
  function->address = static_cast<unsigned char*>(address);
  function->is_lasting = true;
  function->name.append(name);  // Quicker than assigning.
  function->signature = signature;
  function->keeper = std::move(keeper);
  return function;
}

result<ref<binding>> finish_binding(ref<bound_function> function, backend wanted) {
  if (auto done = prepare(*function, wanted); !done) {
    return std::move(done).error().prefixed(concat("cannot bind ", function->name, ": "));
  }
  prepare_checks(*function);
  return function;
}

}  // namespace

result<void> check_signature(const ctype& signature) {
  if (!signature.is_native()) {
    return fail(errc::unsupported, "its types are laid out for ",
                facts_of(signature.target()).triple, ", not for this machine");
  }
  const ctype& returns = signature.element();
  if (returns.kind() == type_kind::host_object) {
    return about_result(
        returns, fail(errc::unsupported, "nothing shows that C's pointer is a host's value"));
  }
  if (returns.kind() != type_kind::void_type) {
    if (auto valid = check_by_value(returns); !valid)
      return about_result(returns, std::move(valid).error());
  }
  std::size_t total = 0;
  for (std::size_t index = 0; index < signature.parameters().size(); ++index) {
    const ctype& parameter = *signature.parameters()[index];
    if (auto valid = check_by_value(parameter); !valid)
      return about_argument(index, parameter, std::move(valid).error());
    total += parameter.size();
    if (total > max_bytes_by_value) {
      return fail(errc::limit_exceeded,
                  "its arguments take more than 1 MiB by value; pass a pointer");
    }
  }
  return {};
}

result<void> keep_plan(bound_function& function) {
  MORTISE_TRY_LET(plan, plan_call(function.signature->element(), function.signature->parameters()));
  function.plan = std::move(plan);
  return {};
}

result<ref<binding>> bind(std::string_view name, void* address, const ctype& signature,
                          backend wanted, ref<object> keeper) {
  const ctype& type = function_in(signature);
  if (type.kind() != type_kind::function) {
    return fail(errc::type_mismatch, "cannot bind ", name, ": ", signature.name(),
                " is not a function type");
  }
  if (address == nullptr)
    return fail(errc::invalid_argument, "cannot bind ", name, ": its address is null");

  ref<bound_function> function = start_binding(name, address, type, std::move(keeper));
  function->fixed_count = type.parameters().size();
  function->is_variadic_call = type.is_variadic();
  if (type.is_variadic()) function->variations = std::make_unique<variadic_cache>();
  return finish_binding(std::move(function), wanted);
}

[[gnu::cold]] ref<binding> keeping_lock(const binding& function) {
  const bound_function& original = as_bound(&function);
  ref<bound_function> made =
      start_binding(function.name, function.address, *function.signature, original.keeper);
  made->fixed_count = function.fixed_count;
  made->is_variadic_call = original.is_variadic_call;
  made->promoted = original.promoted;
  if (original.variations) made->variations = std::make_unique<variadic_cache>();
  made->keeps_lock = true;
  return *finish_binding(std::move(made), function.used);  // It was bound once already.
}

[[gnu::cold]] result<ref<binding>> bind_extra(const binding& function,
                                              std::span<const type_ref> extra) {
  const ctype& declared = *function.signature;
  if (!declared.is_variadic()) {
    return fail(errc::type_mismatch, function.name,
                " is not variadic, so it takes no extra arguments");
  }
  for (const ctype& type : extra) {
    if (data_of(type).has_odd_promotion) {
      return fail(errc::unsupported, function.name, " cannot take ", type.name(),
                  " as an extra argument, since compilers promote it differently");
    }
  }
  std::vector<type_ref> parameters;
  parameters.reserve(function.fixed_count + extra.size());
  for (const ctype* fixed : declared.parameters()) parameters.emplace_back(*fixed);
  parameters.insert(parameters.end(), extra.begin(), extra.end());
  MORTISE_TRY_LET(signature, function_type(declared.element(), parameters));
  ref<bound_function> made =
      start_binding(function.name, function.address, *signature, as_bound(&function).keeper);
  made->fixed_count = function.fixed_count;
  made->is_variadic_call = true;
  made->keeps_lock = as_bound(&function).keeps_lock;

  std::vector<type_ref> widened;
  widened.reserve(extra.size());
  for (const ctype& type : extra) widened.emplace_back(promoted(type));
  const auto address_of = [](const type_ref& type) { return &*type; };
  if (!std::ranges::equal(extra, widened, {}, address_of, address_of)) {
    MORTISE_TRY_LET(inner, bind_extra(function, widened));
    made->promoted = inner;
  }
  return finish_binding(std::move(made), function.used);
}

}  // namespace mortise::detail
