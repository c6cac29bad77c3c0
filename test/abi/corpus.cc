#include "test/abi/corpus.h"

#include <algorithm>
#include <complex>

#include "test/support/check.h"
#include "test/support/process.h"
#include "test/support/stack_host.h"

using mortise::cdata;
using mortise::ctype;
using mortise::type_kind;
using mortise::value;
using nlohmann::json;

namespace {

value value_for(const ctype& type, const json& given) {
  if (given.is_string()) {
    const auto half = [&](std::size_t at) {
      return std::stoull(given.get<std::string>().substr(at, 16), nullptr, 16);
    };
    const mortise::uint128 bits = mortise::uint128{half(0)} << 64 | half(16);
    return type.is_signed() ? value{static_cast<mortise::int128>(bits)} : value{bits};
  }
  if (type.kind() == type_kind::pointer)
    return value::pointer(type, given.get<std::uint64_t>()).value();
  if (given.is_number_float()) return given.get<double>();
  if (given.is_number())
    return given.is_number_unsigned() ? value{given.get<std::uint64_t>()}
                                      : value{given.get<std::int64_t>()};
  std::vector<value> items;
  auto member = type.members().begin();
  for (const json& item : given) {
    while (type.is_record() && member->is_bit_field && member->name.empty()) ++member;
    items.push_back(value_for(type.is_record() ? *member++->type : type.element(), item));
  }
  return value::list(items);
}

// Whether the object at `at` holds `expected`. It reads bits itself, as a check on Mortise's reads.
bool holds(const ctype& type, const unsigned char* at, const json& expected,
           const mortise::field_info* bit_field = nullptr) {
  if (expected.is_array()) {
    auto member = type.members().begin();
    std::size_t index = 0;
    return std::ranges::all_of(expected, [&](const json& item) {
      if (!type.is_record())
        return holds(type.element(), at + index++ * type.element().size(), item);
      while (member->is_bit_field && member->name.empty()) ++member;
      const mortise::field_info& field = *member++;
      return holds(*field.type, at + field.offset(), item, field.is_bit_field ? &field : nullptr);
    });
  }
  if (type.kind() == type_kind::real) {
    const auto equals = [&](auto number) {
      std::memcpy(&number, at, sizeof number);
      return number == expected.get<double>();
    };
    return type.size() == 4 ? equals(0.0F) : type.size() == 8 ? equals(0.0) : equals(0.0L);
  }
  const value number = value_for(
      type.kind() == type_kind::pointer ? mortise::type_of<std::uint64_t>() : type, expected);
  const mortise::uint128 bits = number.inspect().exact_integer().bits;
  const std::size_t first = bit_field != nullptr ? bit_field->bit_offset % 8 : 0;
  for (std::size_t bit = 0; bit < (bit_field != nullptr ? bit_field->bit_width : 8 * type.size());
       ++bit) {
    if ((at[(first + bit) / 8] >> (first + bit) % 8 & 1U) != (bits >> bit & 1)) return false;
  }
  return true;
}

bool holds(const cdata& data, const json& expected) {
  return holds(data.type(), static_cast<const unsigned char*>(data.address()), expected);
}

// Makes the same call with the second host's values. A number that this host lacks goes as a cdata,
// and as a result it gives null.
mortise::result<value> call_from_second_host(const mortise::basic_function<stack_host>& function,
                                             std::span<const value> arguments,
                                             std::span<const value> as_data) {
  machine vm;
  std::vector<stack_host::value> pushed;
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    const bool is_list = arguments[index].kind() == mortise::value_kind::list;
    auto own = stack_host::make(&vm, (is_list ? as_data : arguments)[index].inspect());
    pushed.push_back(own ? *own : stack_host::make(&vm, as_data[index].inspect()).value());
  }
  const auto returned = function.call(pushed, &vm);
  if (returned) return value::of(stack_host::inspect(&vm, *returned));
  if (contains(returned.error().message(), "the result: the machine has no")) return value{};
  return returned.error();
}

// "a.b[2].c" as an offset and a width, in bits.
std::pair<std::size_t, std::size_t> place_of(const ctype* type, std::string_view path) {
  std::size_t offset = 0;
  std::size_t width = 0;
  while (!path.empty()) {
    if (path[0] == '.') path.remove_prefix(1);
    const std::string_view step = path.substr(0, path.find_first_of(".[", 1));
    path.remove_prefix(step.size());
    if (step[0] == '[') {
      type = &type->element();
      width = 8 * type->size();
      offset += std::stoul(std::string{step.substr(1)}) * width;
    } else {
      const mortise::field_info& field = *type->field(step);
      type = field.type;
      width = field.bit_width;
      offset += field.bit_offset;
    }
  }
  return {offset, width};
}

}  // namespace

bool corpus::has_value(const ctype& type, const unsigned char* bytes, const json& expected) {
  return holds(type, bytes, expected);
}

std::string generate_corpus(const corpus_request& asked) {
  const std::string triple{mortise::facts_of(asked.machine).triple};
  const std::string folder = scratch_path("corpus" + std::to_string(asked.seed));
  std::vector<std::string> command{"python3",
                                   "-B",
                                   "test/abi/corpus.py",
                                   "--out",
                                   folder,
                                   "--target",
                                   triple,
                                   "--seed",
                                   std::to_string(asked.seed),
                                   "--types",
                                   std::to_string(asked.types),
                                   "--functions",
                                   std::to_string(asked.functions),
                                   "--cc",
                                   asked.compiler,
                                   "--other-cc",
                                   asked.other_compiler,
                                   "--run",
                                   asked.emulator};
  if (asked.is_ms_abi) command.emplace_back("--ms-abi");
  must_run(command);
  return folder;
}

corpus::corpus(const std::string& folder, mortise::target machine)
    : declarations_{machine}, expected_(json::parse(read_file(folder + "/expected.json"))) {
  declarations_.add(read_file(folder + "/corpus.h")).value();
  if (machine == mortise::target::native)
    library_ = mortise::library::open(folder + "/libcorpus.so").value();
  for (const json& type : expected_["types"]) types_[type["name"]] = &type;
}

const ctype& corpus::declared(const json& name) const {
  return declarations_.type(name.get<std::string>()).value();
}

corpus::form corpus::parsed() const {
  return [this](const std::string& name) { return &declared(name); };
}

tally corpus::check_layouts(const form& types) const {
  tally count;
  for (const json& expected : expected_["types"]) {
    const ctype* const type = types(expected["name"]);
    if (type == nullptr) continue;
    bool is_right = type->size() == expected["size"] && type->alignment() == expected["align"];
    for (const json& field : expected["fields"]) {
      const auto [offset, width] = place_of(type, field["path"].get<std::string>());
      is_right &= offset == field["bit_offset"] && width == field["bit_width"];
    }
    CHECK_MESSAGE(is_right, expected.dump());
    CHECK(mortise::diff(*type, declared(expected["name"])).empty());
    count.right += is_right ? 1 : 0;
  }
  return count;
}

mortise::type_ref corpus::signature::type(std::size_t fixed, bool is_variadic) const {
  const auto plain =
      mortise::function_type(returns, std::span{parameters}.first(fixed), is_variadic);
  return mortise::with_convention(plain.value(), convention).value();
}

auto corpus::signature_of(const json& function, const form& types, mortise::backend backend) const
    -> std::optional<signature> {
  signature made;
  bool has_form = true;
  made.convention = contains(function["decl"].get<std::string>(), "ms_abi")
                        ? mortise::calling_convention::microsoft
                        : mortise::calling_convention::of_target;
  const bool is_microsoft = is_windows || made.convention == mortise::calling_convention::microsoft;
  const bool is_libffi = backend == mortise::backend::libffi;
  const auto type_named = [&](const std::string& name) -> const ctype& {
    const auto found = types_.find(name);
    if (found == types_.end()) return declared(name);
    const ctype* const type = types(name);
    has_form &= type != nullptr;
    made.must_be_refused |= found->second->value("disputed", false);
    if (!contains(made.definitions, name + ' '))
      made.definitions += (*found->second)["decl"].get<std::string>() + '\n';
    return type != nullptr ? *type : declared(name);
  };
  made.returns = type_named(function["returns"]);
  for (const json& name : function["params"]) {
    const ctype& type = made.parameters.emplace_back(type_named(name));
    made.must_be_refused |= is_libffi && is_x86_64 && !is_microsoft && type.alignment() > 16;
  }
  made.must_be_refused |=
      is_libffi && is_microsoft && made.returns->is_integral() && made.returns->size() == 16;
  return has_form ? std::optional{made} : std::nullopt;
}

tally corpus::check_calls(const form& types, mortise::backend backend) const {
  const auto last_hash = library_->function<unsigned long long()>("corpus_last_hash").value();
  tally count;
  for (const json& expected : expected_["functions"]) {
    const std::optional<signature> shape = signature_of(expected, types, backend);
    if (!shape) continue;
    INFO(shape->definitions, expected["decl"].get<std::string>(), " with ",
         expected["params"].dump(), ", back end ", static_cast<int>(backend));
    const ctype& prototype = declared(expected["name"]);
    const std::span<const mortise::type_ref> parameters = shape->parameters;
    const std::size_t fixed = prototype.parameters().size();
    const auto bare = library_->function(expected["name"].get<std::string>(),
                                         shape->type(fixed, prototype.is_variadic()), backend);
    const auto bound =
        bare && prototype.is_variadic() ? bare->with_extra(parameters.subspan(fixed)) : bare;
    if (shape->must_be_refused || (!has_native_backend && !bound)) {
      // An existing struct is passed as the compiler that saw it passes it, so it has no answer.
      const bool is_probed =
          shape->returns->is_partial() ||
          std::ranges::any_of(parameters, &ctype::is_partial, &mortise::type_ref::operator*);
      if (!is_probed) CHECK((!bound && bound.error().code() == mortise::errc::unsupported));
      ++count.refused;
      continue;
    }
    CHECK_MESSAGE(bound.has_value(), bound.error().message());
    if (!bound) continue;

    std::vector<value> listed;
    std::vector<value> stored;
    std::vector<value> mixed;  // as the thunks for structs take them
    std::vector<void*> addresses;
    for (std::size_t index = 0; index < parameters.size(); ++index) {
      const ctype& type = declared(expected["params"][index]);
      const value given = value_for(type, expected["args"][index]);
      const cdata data = cdata::make(type, given).value();
      stored.emplace_back(data);
      listed.push_back(parameters[index]->is_partial() ? stored.back() : given);
      mixed.push_back(type.is_record() ? stored.back() : given);
      addresses.push_back(data.address());
    }
    const ctype& returns = declared(expected["returns"]);
    const auto is_right = [&](const cdata& result) {
      return last_hash() == expected["hash"] && holds(result, expected["result"]);
    };
    const cdata raw = cdata::make(returns).value();
    bound->call_raw(raw.address(), addresses.data());
    const bool raw_is_right = is_right(raw);
    const bool checked_is_right =
        is_right(cdata::make(returns, bound->call(listed).value()).value()) &&
        is_right(cdata::make(returns, bound->call(mixed).value()).value());
    // For a variadic function, this takes the extra types from the values.
    const bool data_is_right = is_right(cdata::make(returns, bare->call(stored).value()).value());
    auto other = library_->function<stack_host>(bare->name(), bare->type(), backend).value();
    if (prototype.is_variadic()) other = other.with_extra(parameters.subspan(fixed)).value();
    const value returned = call_from_second_host(other, mixed, stored).value();
    const bool other_is_right = returned.kind() == mortise::value_kind::null
                                    ? last_hash() == expected["hash"]
                                    : is_right(cdata::make(returns, returned).value());
    CHECK(other_is_right);
    CHECK(raw_is_right);
    CHECK(checked_is_right);
    CHECK(data_is_right);
    count.right += raw_is_right && checked_is_right && data_is_right && other_is_right ? 1 : 0;
  }
  return count;
}

tally corpus::check_callbacks(const form& types) const {
  using mortise::runtime_callback;
  tally count;
  for (const json& expected : expected_["callbacks"]) {
    const std::optional<signature> shape =
        signature_of(expected, types, mortise::backend::automatic);
    if (!shape || shape->must_be_refused) {
      count.refused += shape ? 1 : 0;
      continue;
    }
    INFO(shape->definitions, expected["decl"].get<std::string>());
    const mortise::type_ref type = shape->type(shape->parameters.size(), false);
    if (const auto made = runtime_callback::make_raw(type, [](void*, void* const*) {});
        !has_native_backend && !made) {
      CHECK(made.error().code() == mortise::errc::unsupported);
      ++count.refused;
      continue;
    }
    const ctype& returns = declared(expected["returns"]);
    const cdata answer =
        cdata::make(returns, value_for(returns, expected["callback_returns"])).value();
    int right_arguments = 0;
    const auto check_argument = [&](std::size_t index, const void* address) {
      const bool is_right =
          holds(declared(expected["params"][index]), static_cast<const unsigned char*>(address),
                expected["args"][index]);
      right_arguments += is_right ? 1 : 0;
    };
    const auto raw = runtime_callback::make_raw(type, [&](void* result, void* const* arguments) {
                       for (std::size_t index = 0; index < shape->parameters.size(); ++index)
                         check_argument(index, arguments[index]);
                       std::memcpy(result, answer.address(), answer.size());
                     }).value();
    const auto with_values =
        runtime_callback::make(type, [&](std::span<const value> arguments) {
          for (std::size_t index = 0; index < arguments.size(); ++index) {
            check_argument(index, cdata::make(declared(expected["params"][index]), arguments[index])
                                      .value()
                                      .address());
          }
          return answer.load();
        }).value();
    const auto driver =
        library_->function(expected["name"].get<std::string>(), declared(expected["name"])).value();
    const bool is_right = read_as<std::uint64_t>(driver(raw)) == expected["result"] &&
                          read_as<std::uint64_t>(driver(with_values)) == expected["result"] &&
                          right_arguments == 2 * std::ssize(shape->parameters);
    CHECK(is_right);
    count.right += is_right ? 1 : 0;
  }
  return count;
}

tally corpus::check_vm(const vm_call& call) const {
  const auto last_hash = library_->function<unsigned long long()>("corpus_last_hash").value();
  tally count;
  const auto check = [&](const json& expected, bool is_callback) {
    INFO(expected["decl"].get<std::string>());
    const std::string name = expected["name"];
    std::vector<value> arguments;
    for (const json& type : expected["params"]) {
      const value given = value_for(declared(type), expected["args"][arguments.size()]);
      // After `...` a value must have its own type.
      arguments.push_back(
          declared(name).is_variadic() ? value{cdata::make(declared(type), given).value()} : given);
    }
    const ctype& returns = declared(expected["returns"]);
    bool are_arguments_right = true;
    const handler called_back = [&](values got) {
      for (std::size_t index = 0; index < got.size(); ++index) {
        are_arguments_right &=
            holds(cdata::make(declared(expected["params"][index]), got[index]).value(),
                  expected["args"][index]);
      }
      return value_for(returns, expected["callback_returns"]);
    };
    const mortise::result<value> returned =
        call(name, arguments, is_callback ? called_back : nullptr);
    if (signature_of(expected, parsed(), mortise::backend::automatic)->must_be_refused) {
      CHECK_FALSE(returned.has_value());
      ++count.refused;
      return;
    }
    const bool is_right =
        is_callback ? are_arguments_right && read_as<std::uint64_t>(returned) == expected["result"]
                    : last_hash() == expected["hash"] &&
                          holds(cdata::make(returns, returned.value()).value(), expected["result"]);
    CHECK(is_right);
    count.right += is_right ? 1 : 0;
  };
  for (const json& expected : expected_["functions"]) check(expected, false);
  for (const json& expected : expected_["callbacks"]) check(expected, true);
  return count;
}
