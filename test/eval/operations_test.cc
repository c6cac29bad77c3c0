// Each operation runs as an instruction, so the loop's quick cases and the general rules both
// count.
#include <cstdlib>
#include <sstream>

#include "test/eval/programs.h"
#include "test/support/process.h"

namespace {

value read_value(runtime& vm, std::istream& words) {
  std::string kind;
  words >> kind;
  if (kind == "None") return {};
  if (kind == "True" || kind == "False") return kind == "True";
  const auto next_number = [&words] {
    std::uint64_t number = 0;
    words >> number;
    return number;
  };
  const std::uint64_t first = next_number();
  if (kind == "float") return __builtin_bit_cast(double, first);
  if (kind == "int") return make_integer(int128{next_number()} * (first != 0 ? -1 : 1)).value();
  if (kind == "str" || kind == "bytes") {
    std::string bytes;
    while (bytes.size() < first) bytes += static_cast<char>(next_number());
    return kind == "str" ? value{bytes} : value::bytes(bytes);
  }
  value_array items;
  while (items.size() < first) items.push_back(read_value(vm, words)).value();
  if (kind == "list") return list::make(vm, std::move(items));
  if (kind == "tuple") return tuple::make(vm, std::move(items));
  if (kind == "slice") return adopt(new slice{{slice::type, vm}, {items[0], items[1], items[2]}});
  if (kind == "range")
    return range::make(vm, *integer_of(items[0]), *integer_of(items[1]), *integer_of(items[2]))
        .value();
  value made = dict::make(vm);
  for (std::size_t index = 0; index < items.size(); index += 2)
    as<dict>(made)->set(items[index], items[index + 1]).value();
  return made;
}

code code_for(const std::string& name, int which, std::uint16_t mode, std::size_t count,
              bool jumps) {
  code_builder b = function_of("case", std::vector<std::string>(count));
  const auto nth = [which](opcode first) {
    return static_cast<opcode>(static_cast<int>(first) + which);
  };
  if (name == "compare" && jumps && which < 5) {
    const label holds = b.new_label();
    b.emit(nth(jump_if_less), holds, 0, 1);
    b.emit(return_, {}, {}, b.constant(false));
    b.place(holds);
    b.emit(move, 0, {}, b.constant(true));
  } else if (name == "compare") {
    b.emit(opcode::compare, 0, 0, 1, static_cast<std::uint16_t>(which));
  }
  if (name == "binary") b.emit(nth(add), 0, 0, 1, mode);
  if (name == "unary") b.emit(opcode::unary, 0, 0, {}, static_cast<std::uint16_t>(which));
  if (name == "get") b.emit(opcode::get_item, 0, 0, 1);
  if (name == "set") b.emit(opcode::set_item, 2, 0, 1);
  if (name == "delete") b.emit(opcode::delete_item, {}, 0, 1);
  if (name == "tuple") b.emit(to_tuple, 0, 0);
  b.emit(return_, {}, {}, 0);
  return finished(b);
}

}  // namespace

TEST_CASE_FIXTURE(with_runtime, "operators, subscripts and repr() agree with CPython") {
  const int wanted = 20000;
  std::istringstream lines{
      must_run({setting("MORTISE_PYTHON", "python3"), "test/eval/operations.py",
                setting("MORTISE_SEED", "1"), std::to_string(wanted)})};
  int count = 0;
  for (std::string given, expected;
       std::getline(lines, given, '\t') && std::getline(lines, expected); ++count) {
    std::istringstream words{given};
    std::string name;
    int which = 0;
    std::uint16_t mode = 0;
    words >> name >> which >> mode;
    std::vector<value> operands;
    while (!words.eof()) operands.push_back(read_value(vm, words));
    const result<value> made =
        vm.call(define(code_for(name, which, mode, operands.size(), count % 2 == 0)), {operands});
    INFO(given);
    CHECK((made ? shown(made) : std::string{name_of(exception_in(made.error())->kind)}) ==
          expected);
  }
  CHECK(count == wanted);
}

TEST_CASE_FIXTURE(with_runtime, "a size that cannot be allocated is a MemoryError") {
  const value huge = std::int64_t{1} << 50;
  for (const value& repeated : {value{"ab"}, vm.admit(value::list({1})).value()})
    CHECK(shown(binary(vm, binary_operator::multiply, repeated, huge)) == "MemoryError");
  CHECK_FAILS(items_of(vm, range::make(vm, 0, UINT64_MAX).value()), raised, "MemoryError");
}

TEST_CASE_FIXTURE(with_runtime,
                  "a dict keeps its order through growth and erasure, and notices a change") {
  const value table = dict::make(vm);
  for (int key = 0; key < 5000; ++key) {
    eval::set_item(vm, table, key, -key).value();
    if (key >= 3) eval::delete_item(vm, table, key - 3.0).value();
  }
  eval::set_item(vm, table, "self", table).value();
  CHECK(shown(table) == "{4997: -4997, 4998: -4998, 4999: -4999, 'self': {...}}");
  const value keys = iterate(vm, table).value();
  eval::delete_item(vm, table, "self").value();
  CHECK_FAILS(next(vm, keys), raised, "changed size");
}

TEST_CASE_FIXTURE(with_runtime, "a dict's items may change under an iterator, but not its keys") {
  const value table = dict::make(vm);
  for (int key = 0; key < 4; ++key) eval::set_item(vm, table, key, key).value();
  eval::delete_item(vm, table, 0).value();
  for (const value keys = iterate(vm, table).value(); const auto key = next(vm, keys).value();)
    eval::set_item(vm, table, *key, 9).value();
  CHECK(shown(table) == "{1: 9, 2: 9, 3: 9}");

  const value single = vm.admit(value::named({{"a", 0}})).value();
  const value keys = iterate(vm, single).value();
  eval::delete_item(vm, single, *next(vm, keys).value()).value();
  eval::set_item(vm, single, "b", 0).value();
  CHECK_FAILS(next(vm, keys), raised, "keys changed");
}

TEST_CASE_FIXTURE(with_runtime, "a search through an endless iterator can be interrupted") {
  const value endless = iterate(vm, range::make(vm, 0, UINT64_MAX).value()).value();
  interp.set_async_exception(scope.thread().id(), 1).value();
  CHECK_FAILS(eval::compare(vm, comparison::in, {}, endless), interrupted, "asynchronous");
}
