#include <mortise/types.h>

#include <cstring>
#include <optional>

#include "test/support/check.h"
#include "test/support/stack_host.h"

using mortise::type_of;

struct account {
  const char* owner;
  unsigned long long balance;
  unsigned flags : 3;
  double history[2];
  mortise::host_object note;
};
MORTISE_STRUCT(account, owner, balance, flags, history, note);

TEST_CASE("a second host's values are stored and loaded by the same rules") {
  machine vm;
  const auto history = vm.push(machine::table{{"", vm.push(1.5)}, {"", vm.push(std::int64_t{2})}});
  const auto initial =
      vm.push(machine::table{{"flags", vm.push(std::int64_t{5})}, {"history", history}});
  const auto data = machine::cdata::make(type_of<account>(), initial, &vm).value();
  auto& seen = *static_cast<account*>(data.address());
  CHECK(+seen.flags == 5);
  CHECK(seen.history[1] == 2.0);

  data.set("balance", vm.push(std::int64_t{10}), &vm).value();
  CHECK(vm.at<std::int64_t>(data.get("balance", &vm)) == 10);
  CHECK(vm.at<double>(vm.at<machine::cdata>(data.get("history", &vm)).get(0, &vm)) == 1.5);
  CHECK_FAILS(data.set("balance", vm.push(std::int64_t{-1}), &vm), out_of_range,
              "field 'balance': -1 does not fit");
  CHECK_FAILS(data.set("flags", vm.push(1.0), &vm), type_mismatch, "integer");

  seen.balance = ~0ULL;
  CHECK_FAILS(data.get("balance", &vm), out_of_range,
              "field 'balance': the machine has no such number");
}

TEST_CASE("pins are the host's own handles") {
  machine vm;
  std::optional<machine::cdata> data = machine::cdata::make(type_of<account>()).value();
  data->set("owner", vm.push_string(std::string(50, 'a')), &vm).value();
  data->set("note", vm.push(2.5), &vm).value();
  vm.stack.clear();
  CHECK(vm.registry.size() == 2);
  CHECK(std::strlen(static_cast<account*>(data->address())->owner) == 50);
  CHECK(vm.at<double>(data->get("note", &vm)) == 2.5);

  std::optional<machine::cdata> copy =
      machine::cdata::make(type_of<account>(), vm.push(*data), &vm).value();
  vm.stack.clear();
  data.reset();
  CHECK(vm.registry.size() == 2);
  copy->set("owner", vm.push({}), &vm).value();
  CHECK(vm.registry.size() == 1);

  const auto other_host = mortise::cdata::from(copy->inspect());
  CHECK_FAILS(other_host->get("note"), type_mismatch, "another host");
}
