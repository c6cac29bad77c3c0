// Makes a binding from an address and a type, and chooses the back end that will call the
// function. layouts.ipp checks and classifies the type. This file also names a function in errors.
#pragma once

#include <memory>
#include <vector>

#include <mortise/base/impl/failure.h>
#include <mortise/call/impl/declared_rules.h>
#include <mortise/call/impl/known_functions.h>
#include <mortise/call/impl/layouts.h>
#include <mortise/call/macro_call.h>
#include <mortise/call/typed_function.h>
#include <mortise/types/builder.h>

namespace MORTISE_NAMESPACE::detail {
namespace {

constexpr std::size_t longest_listed_signature = 120;

void destroy_function(object& dead) noexcept {
  const std::unique_ptr<binding> function{static_cast<binding*>(&dead)};
  const std::unique_ptr<variations> extras{function->extras};
  if (extras == nullptr) return;
  for (variations::variation* next : extras->lists) {
    while (next != nullptr) delete std::exchange(next, next->next);
  }
}

void visit_function(const object& function, object_visitor each, void* state) {
  if (const ref<object>& keeper = static_cast<const binding&>(function).keeper)
    each(*keeper, state);
}

void print_function(const object& function, std::string& out) {
  const auto& bound = static_cast<const binding&>(function);
  out += bound.signature->declaration(bound.name);
}

constexpr object_operations function_operations{"function",      &destroy_function, &visit_function,
                                                &print_function, nullptr,           nullptr,
                                                &all_loan_lists};

struct named_keeper : object {
  named_keeper(std::string_view of, ref<object> held)
      : object{table}, name{of}, kept{std::move(held)} {}

  static constexpr object_operations table{"function", &delete_object<named_keeper>, nullptr,
                                           nullptr};
  std::string name;
  ref<object> kept;
};

passing passing_for(backend used) {
  return used == backend::native ? passing::native : passing::libffi;
}

ref<binding> make_binding(std::string_view name, void* address, const ctype& signature,
                          ref<call_layout> layout, backend used, ref<object> keeper) {
  auto function = ref<binding>::adopt(new binding{function_operations});
  function->address = static_cast<unsigned char*>(address);
  function->needs_no_pin = true;
  function->layout = std::move(layout);
  function->returns = &signature.element();
  function->has_declared_rules = has_declared_rules(signature);
  function->used = used;
  function->arity = arity_of(signature);
  if (signature.is_variadic()) function->extras = new variations;
  function->signature = signature;
  function->keeper = std::move(keeper);
  function->name.append(name);  // Quicker than assigning.
  return function;
}

ref<binding> make_variant(const binding& original, const ctype& signature,
                          ref<call_layout> layout) {
  ref<binding> made = make_binding(original.name, original.address, signature, std::move(layout),
                                   original.used, original.keeper);
  made->arity = original.arity;
  made->keeps_lock = original.keeps_lock;
  return made;
}

error cannot_bind(std::string_view name, error failure) {
  return std::move(failure).prefixed(concat("cannot bind ", name, ": "));
}

result<ref<binding>> bind_at(std::string_view name, void* address, const ctype& signature,
                             backend wanted, ref<object> keeper) {
  if (function_in(signature).kind() != type_kind::function) {
    return fail(errc::type_mismatch, "cannot bind ", name, ": ", signature.name(),
                " is not a function type");
  }
  const type_ref type = with_known_traits(function_in(signature), name, address);
  if (type->traits().returns_twice || is_known_to_return_twice(name, address))
    return returns_twice(name);
  if (has_other_long_double(name, address, type)) {
    return cannot_bind(
        name, fail(errc::unsupported,
                   "the C runtime's long double is a double, unlike MinGW's; declare it so"));
  }
  if (wanted == backend::native && !has_classifier)
    return cannot_bind(name,
                       fail(errc::unsupported, "this machine has no native back end; use libffi"));
  const backend used =
      wanted != backend::libffi && has_classifier ? backend::native : backend::libffi;
  result<ref<call_layout>> layout = layout_for(type, passing_for(used));
  if (!layout) return cannot_bind(name, std::move(layout).error());
  return make_binding(name, address, type, *std::move(layout), used, std::move(keeper));
}

}  // namespace

result<ref<binding>> bind(std::string_view name, void* address, const ctype& signature,
                          backend wanted, ref<object> keeper) {
  if (address == nullptr && function_in(signature).kind() == type_kind::function)
    return fail(errc::invalid_argument, "cannot bind ", name, ": its address is null");
  return bind_at(name, address, signature, wanted, std::move(keeper));
}

result<ref<binding>> bind_signature(const ctype& signature, backend wanted) {
  return bind_at("function", nullptr, signature, wanted, {});
}

ref<binding> keeping_lock(const binding& function) {
  ref<binding> made = make_variant(function, *function.signature, function.layout);
  made->keeps_lock = true;
  made->macro = function.macro;
  return made;
}

result<ref<binding>> bind_extra(const binding& function, std::span<const type_ref> extra) {
  if (function.macro != nullptr) return bind_macro_for(function, extra);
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
  parameters.reserve(function.arity.fixed_count + extra.size());
  for (const ctype* fixed : declared.parameters()) parameters.emplace_back(*fixed);
  parameters.insert(parameters.end(), extra.begin(), extra.end());
  MORTISE_TRY_LET(signature, function_type(declared.element(), parameters));
  if (declared.convention() != calling_convention::of_target)
    signature = *with_convention(*signature, declared.convention());
  if (const auto kept = declared.traits().parameters; !kept.empty())
    signature = *with_traits(*signature, {.parameters = kept});
  result<ref<call_layout>> layout =
      make_layout(*signature, function.arity, passing_for(function.used));
  if (!layout) return cannot_bind(function.name, std::move(layout).error());
  return make_variant(function, *signature, *std::move(layout));
}

error in_call_to(const binding& function, error failure) {
  std::string parameters;
  spell_parameters(*function.signature, parameters);
  if (parameters.size() > longest_listed_signature || function.macro != nullptr) parameters.clear();
  return std::move(failure).prefixed(concat(function.name, parameters, ": "));
}

ref<object> named_code(std::string_view name, ref<object> keeper) {
  return ref<object>::adopt(new named_keeper{name, std::move(keeper)});
}

const binding* as_binding(const object* candidate) noexcept {
  const bool is_one = candidate != nullptr && candidate->operations == &function_operations;
  return is_one ? static_cast<const binding*>(candidate) : nullptr;
}

error with_name_of(const object* function, error failure) {
  if (const binding* const bound = as_binding(function))
    return in_call_to(*bound, std::move(failure));
  if (function == nullptr || function->operations != &named_keeper::table) return failure;
  return std::move(failure).prefixed(static_cast<const named_keeper*>(function)->name + ": ");
}

MORTISE_NOINLINE error in_result_of(const binding& function, error failure) {
  return in_call_to(function, std::move(failure).prefixed("the result: "));
}

}  // namespace MORTISE_NAMESPACE::detail
