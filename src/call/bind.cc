// Checks a signature, and chooses the back end that will call it.
#include <algorithm>

#include "src/base/failure.h"
#include "src/call/bound.h"

namespace mortise::detail {
namespace {

#ifdef __x86_64__
constexpr bool has_thunks = target::native == target::x86_64_linux_gnu;
#else
constexpr bool has_thunks = false;
#endif
constexpr bool has_classifier = target::native != target::other;

void visit_function(const object& function, object_visitor each, void* state) {
  if (const ref<object>& keeper = static_cast<const bound_function&>(function).keeper)
    each(*keeper, state);
}

void print_function(const object& function, std::string& out) {
  const auto& bound = static_cast<const bound_function&>(function);
  out += bound.signature->declaration(bound.name);
}

constexpr object_operations function_operations{"function", &delete_object<bound_function>,
                                                &visit_function, &print_function};

result<void> check_by_value(const ctype& type) {
  if (!type.is_complete())
    return fail(errc::incomplete_type, "its size is not known; pass a pointer");
  if (type.is_big_endian())
    return fail(errc::unsupported, "C passes no number in big-endian order");
  if (type.is_partial() && type.fields().empty() && data_of(type.canonical()).probe == nullptr) {
    return undescribed_by_value(type);
  }
  return {};
}

result<void> check_signature(const ctype& signature) {
  if (!signature.is_native()) {
    return fail(errc::unsupported, "its types are laid out for ",
                facts_of(signature.target()).triple, ", not for this machine");
  }
  if (signature.is_variadic()) {
    return fail(errc::unsupported,
                "variadic functions cannot be called at run time; use a typed function");
  }
  const ctype& returns = signature.element();
  if (returns.kind() == type_kind::host_object) {
    return about_result(
        returns, fail(errc::unsupported, "nothing shows that C's pointer is a host's value"));
  }
  if (auto valid = check_by_value(returns); !valid && returns.kind() != type_kind::void_type) {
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
  if (wanted == backend::native && !has_thunks) {
    return fail(errc::unsupported, "this machine has no native back end; use libffi");
  }
  function.used = wanted != backend::libffi && has_thunks ? backend::native : backend::libffi;
  if (function.used == backend::libffi && (!has_classifier || has_only_plain_scalars(signature))) {
    return prepare_portable_libffi(function);
  }
  const auto make_plan = target::native == target::x86_64_linux_gnu ? &plan_x86_64 : &plan_aarch64;
  MORTISE_TRY_LET(plan, make_plan(signature.element(), signature.parameters()));
  function.plan = std::move(plan);
  if constexpr (has_thunks) {
    if (function.used == backend::native) return prepare_thunks(function);
  }
  return prepare_libffi(function);
}

}  // namespace

result<ref<binding>> bind(std::string_view name, void* address, const ctype& signature,
                          backend wanted, ref<object> keeper) {
  const ctype& type = signature.kind() == type_kind::pointer ? signature.element() : signature;
  if (type.kind() != type_kind::function) {
    return fail(errc::type_mismatch, "cannot bind ", name, ": ", signature.name(),
                " is not a function type");
  }
  if (address == nullptr)
    return fail(errc::invalid_argument, "cannot bind ", name, ": its address is null");

  auto function = ref<bound_function>::adopt(new bound_function{function_operations});
  function->address = static_cast<unsigned char*>(address);
  function->is_foreign = true;
  function->name = name;
  function->signature = type;
  function->keeper = std::move(keeper);
  if (auto done = prepare(*function, wanted); !done) {
    return std::move(done).error().prefixed(concat("cannot bind ", name, ": "));
  }
  prepare_checks(*function);
  return function;
}

}  // namespace mortise::detail
