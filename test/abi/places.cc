// Checks a classifier for a system that cannot be run here, against the snapshots of spy.py.
#include <mortise/abi/impl/plan.h>

#include <cstring>

#include "test/abi/corpus.h"
#include "test/support/check.h"

using mortise::ctype;
using mortise::detail::piece;
using mortise::detail::place;
using nlohmann::json;

namespace {

class snapshot {
 public:
  explicit snapshot(const std::string& digits) {
    for (std::size_t at = 0; at < digits.size(); at += 2)
      bytes_.push_back(static_cast<unsigned char>(std::stoi(digits.substr(at, 2), nullptr, 16)));
  }

  static std::size_t offset_of(const piece& part) {
    return part.where == place::integer_register  ? 8 * std::size_t{part.index}
           : part.where == place::vector_register ? 80 + 16 * std::size_t{part.index}
           : part.where == place::x87_register    ? 208 + 16 * std::size_t{part.index}
                                                  : stack + part.index;
  }
  // The offset of the memory that the word at `offset` points to, which must be on the stack.
  std::size_t pointed_to(std::size_t offset) const { return stack + word(offset) - word(72); }

  // Puts the pieces of one argument, or of the result, together.
  std::vector<unsigned char> gather(std::span<const piece> parts, std::size_t argument,
                                    std::size_t size) const {
    std::vector<unsigned char> whole(size + 1);
    for (const piece& part : parts) {
      if (part.argument != argument) continue;
      const std::size_t from = part.is_reference ? pointed_to(offset_of(part)) : offset_of(part);
      std::memcpy(&whole[part.offset], at(from, part.size), part.size);
    }
    return whole;
  }
  const unsigned char* at(std::size_t offset, std::size_t size) const {
    REQUIRE(offset <= bytes_.size() - size);
    return &bytes_[offset];
  }

 private:
  static constexpr std::size_t stack = 240;

  std::uint64_t word(std::size_t offset) const {
    std::uint64_t read = 0;
    std::memcpy(&read, at(offset, sizeof read), sizeof read);
    return read;
  }

  std::vector<unsigned char> bytes_;
};

}  // namespace

tally corpus::check_places() const {
  using namespace mortise::detail;
  tally count;
  for (const json& expected : expected_["functions"]) {
    const signature shape = *signature_of(expected, parsed(), mortise::backend::automatic);
    INFO(shape.definitions, expected["decl"].get<std::string>(), " with ",
         expected["params"].dump());
    const declared_arity arity = arity_of(declared(expected["name"]));
    const mortise::type_ref type = shape.type(shape.parameters.size(), false);
    const mortise::result<owned_plan> planned = plan_for_any_target(type, arity);
    if (!planned) {
      CHECK(planned.error().code() == mortise::errc::unsupported);
      ++count.refused;
      continue;
    }
    const call_plan& plan = **planned;
    const snapshot before{expected["before"]};
    const snapshot after{expected["after"]};
    bool is_right = true;
    for (std::size_t index = 0; index < shape.parameters.size(); ++index) {
      const ctype& passed = passed_type(type->parameters(), arity, index);
      const bool has_argument =
          has_value(passed, before.gather(plan.arguments, index, passed.size()).data(),
                    expected["args"][index]);
      CHECK_MESSAGE(has_argument, "argument ", index + 1);
      is_right &= has_argument;
    }
    const ctype& returns = shape.returns;
    const std::size_t address_register = plan.abi == abi_kind::system_v ? 0 : 8;
    const bool has_result = has_value(
        returns,
        plan.result_in_memory ? after.at(before.pointed_to(8 * address_register), returns.size())
                              : after.gather(plan.result, 0, returns.size()).data(),
        expected["result"]);
    CHECK(has_result);
    count.right += is_right && has_result ? 1 : 0;
  }
  return count;
}
