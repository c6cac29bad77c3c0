// Every thunk in the tables, against C functions that are generated for the purpose.
//
// Each function hashes its arguments, and comes with a driver in C that calls it directly.
#include <mortise/mortise.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <new>
#include <random>
#include <sstream>
#include <string>
#include <vector>

#include "test/support/check.h"
#include "test/support/process.h"

using mortise::cdata;
using mortise::type_of;
using mortise::value;

namespace {

std::atomic<std::size_t> allocations = 0;

// A signature is a string of format characters, the result's first. A digit is a struct of that
// many longs.
mortise::type_ref type_for(char code) {
  if (code == 'x') return type_of<void>();
  if (code < '0' || code > '9')
    return *mortise::fielddesc_table<mortise::builtin_host>::find(code)->type;
  const auto words = mortise::array_of(type_of<long long>(), code - '0').value();
  return mortise::struct_builder{std::string{"s"} + code}.add("w", words).finish().value();
}

std::vector<std::string> all_signatures() {
  std::mt19937 random{7};
  const auto random_string = [&](std::string_view codes, std::size_t length) {
    std::string chosen;
    while (chosen.size() < length) chosen += codes[random() % codes.size()];
    return chosen;
  };
  std::vector<std::string> all;
  for (const std::string_view pair : {"il", "fd"}) {  // each pattern of sizes
    for (unsigned pattern = 1; pattern < 128; ++pattern) {
      all.push_back(random_string("xilfd", 1));
      for (unsigned rest = pattern; rest != 1; rest >>= 1) all.back() += pair[rest & 1];
    }
  }
  for (std::size_t integers = 0; integers <= 18; ++integers) {  // each count, with each result
    for (const char* codes : {"i", "l", "bBhHiIlL?"}) {
      for (const char result : std::string{"idfLb23"})
        all.push_back(result + random_string(codes, integers));
    }
    for (std::size_t reals = 1; reals <= 9 && integers <= 9; ++reals) {
      for (const char result : std::string{"idHD"}) {
        std::string parameters = random_string("bhiIlL", integers) + random_string("fd", reals);
        std::ranges::shuffle(parameters, random);
        all.push_back(result + parameters);
      }
    }
  }
  for (std::size_t integers = 0; integers <= 5; ++integers) {  // each size of stack
    for (const char words : std::string{"3456789"})
      all.push_back(random_string("l3", 1) + words + random_string("ihl", integers));
  }
  all.push_back('l' + random_string("bhilfd", 1024));
  return all;
}

// In range for every type, and different for every position.
std::int64_t argument_for(char code, std::size_t index) {
  const mortise::type_ref type = type_for(code);
  if (code == '?') return static_cast<std::int64_t>(index % 2);
  const std::int64_t magnitude =
      (std::int64_t{1} << (type->is_integral() ? 8 * type->size() - 2 : 20)) +
      static_cast<std::int64_t>(index % 50);
  return type->is_signed() ? -magnitude : magnitude;
}

std::string c_source(const std::vector<std::string>& signatures) {
  std::ostringstream out;
  out << "#include <stdbool.h>\nunsigned long long last;\n";
  for (char words = '2'; words <= '9'; ++words)
    out << "struct s" << words << " { long long w[" << words << "]; };\n";
  for (std::size_t number = 0; number < signatures.size(); ++number) {
    const mortise::type_ref result = type_for(signatures[number][0]);
    std::ostringstream parameters;
    std::ostringstream body;
    std::ostringstream arguments;
    for (std::size_t index = 1; index < signatures[number].size(); ++index) {
      const char code = signatures[number][index];
      const mortise::type_ref type = type_for(code);
      const char* const comma = index == 1 ? "" : ", ";
      parameters << comma << type->name() << " a" << index;
      arguments << comma << (type->is_record() ? "(" + type->name() + "){{" : "");
      for (int word = 0; word < (type->is_record() ? code - '0' : 1); ++word) {
        body << "h = h * 31 + (long long)a" << index
             << (type->is_record() ? ".w[" + std::to_string(word) + "]" : "") << "; ";
        arguments << argument_for(code, index + word) << (type->is_record() ? ", " : "");
      }
      arguments << (type->is_record() ? "}}" : "");
    }
    const bool is_void = signatures[number][0] == 'x';
    out << result->name() << " f" << number << "(" << parameters.str()
        << ") { unsigned long long h = 1; " << body.str() << "last = h; return "
        << (is_void               ? ""
            : result->is_record() ? "(" + result->name() + "){{h, ~h}}"
                                  : "h")
        << "; }\n"
        << "void direct" << number << "(" << result->name() << " *r) { " << (is_void ? "" : "*r = ")
        << "f" << number << "(" << arguments.str() << "); }\n";
  }
  return out.str();
}

value value_for(char code, std::size_t index) {
  if (code == 'f' || code == 'd') return static_cast<double>(argument_for(code, index));
  if (code == '?') return argument_for(code, index) != 0;
  if (!type_for(code)->is_record()) return argument_for(code, index);
  std::vector<value> words;
  words.reserve(code - '0');
  for (int word = 0; word < code - '0'; ++word)
    words.emplace_back(argument_for(code, index + word));
  return value::list({value::list(words)});
}

}  // namespace

[[gnu::noinline]] void* operator new(std::size_t size) {
  ++allocations;
  return std::malloc(size);
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t /*size*/) noexcept {
  std::free(memory);
}

TEST_CASE("each shape of call gives what a direct call does, and scalars allocate nothing") {
  const std::vector<std::string> signatures = all_signatures();
  const std::string path = scratch_path("libgenerated.so");
  must_run({c_compiler, "-O1", "-w", "-shared", "-fPIC",
            write_file("generated.c", c_source(signatures)), "-o", path});
  const auto generated = mortise::library::open(path).value();
  auto& last_hash = *static_cast<unsigned long long*>(generated.symbol("last").value());

  for (std::size_t number = 0; number < signatures.size(); ++number) {
    const std::string& codes = signatures[number];
    INFO(codes.substr(0, 40));
    std::vector<mortise::type_ref> parameters;
    std::vector<value> values;
    std::vector<cdata> stored;
    std::vector<void*> addresses;
    for (std::size_t index = 1; index < codes.size(); ++index) {
      parameters.push_back(type_for(codes[index]));
      values.push_back(value_for(codes[index], index));
      addresses.push_back(
          stored.emplace_back(cdata::make(parameters.back(), values.back()).value()).address());
    }
    const mortise::type_ref returns = type_for(codes[0]);
    const auto room = [&] {
      return cdata::make(codes[0] == 'x' ? type_of<char>() : *returns).value();
    };
    const cdata expected = room();
    generated.function<void(void*)>("direct" + std::to_string(number)).value()(expected.address());
    const unsigned long long expected_hash = std::exchange(last_hash, 0);

    for (const auto wanted : {mortise::backend::automatic,
                              has_libffi ? mortise::backend::libffi : mortise::backend::native}) {
      const auto bound = generated
                             .function("f" + std::to_string(number),
                                       mortise::function_type(returns, parameters).value(), wanted)
                             .value();
      const cdata raw = room();
      bound.call_raw(raw.address(), addresses.data());
      CHECK(std::exchange(last_hash, 0) == expected_hash);
      CHECK(raw.to_string() == expected.to_string());

      const std::size_t before = allocations;
      const auto checked = bound.call(values);
      const std::size_t made = allocations - before;
      CHECK(std::exchange(last_hash, 0) == expected_hash);
      if (codes[0] != 'x')
        CHECK(checked.value().to_string() == expected.load().value().to_string());
      if (codes.find_first_of("D23456789") == std::string::npos) CHECK(made == 0);
    }
  }
}

TEST_CASE("converting a scalar, a pointer or borrowed text allocates nothing") {
  const auto power = mortise::library::open("m")
                         .value()
                         .function("pow", type_of<double(double, double)>())
                         .value();
  const auto parse = mortise::library::open("c")
                         .value()
                         .function("strtol", type_of<long(const char*, char**, int)>())
                         .value();
  const std::string digits = std::string(30, '0') + "42";
  char* end = nullptr;
  const cdata end_slot = cdata::make(type_of<char*>()).value();
  parse(digits, end_slot, 10).value();  // The first comparison of two types is cached.

  const std::size_t before = allocations;
  const double raised = read_as<double>(power(2, 10));
  const long parsed =
      read_as<long>(parse(digits, &end, 10)) + read_as<long>(parse("8", end_slot, 10));
  CHECK(allocations == before);
  CHECK(raised == 1024);
  CHECK(parsed == 50);
}

TEST_CASE("a call with handles, data, bytes or a small struct allocates nothing") {
  using pair = mortise::record<mortise::field<"quot", long>, mortise::field<"rem", long>>;
  const auto libc = mortise::library::open("c").value();
  const auto compare =
      libc.function("memcmp", type_of<int(const void*, const void*, size_t)>()).value();
  const auto divide = libc.function("ldiv", type_of<pair(long, long)>()).value();
  const auto print = libc.function(is_windows ? "_snprintf" : "snprintf",
                                   type_of<int(char*, size_t, const char*, ...)>())
                         .value();
  const cdata buffer = cdata::make(type_of<char[8]>()).value();
  const mortise::cpointer pointer = mortise::byref(buffer).value();
  const value bytes = value::bytes("12 x");
  pair divided;
  std::size_t made = 0;
  for (int round = 0; round < 2; ++round) {
    const std::size_t before = allocations;
    const bool is_right = print(buffer, 8, "%d %s", 12, "x") &&
                          read_as<int>(compare(pointer, bytes, 5)) == 0 &&
                          divide.into(divided, 17, 5);
    made = allocations - before;
    CHECK(is_right);
  }
  CHECK(made == 0);
  CHECK(divided.get<"rem">() == std::ldiv(17, 5).rem);
}
