#include "src/cli/json.h"

#include <cmath>

#include <nlohmann/json.hpp>

namespace MORTISE_NAMESPACE::cli {
namespace {

using messages::concat;
using kind = json_node::kind;

// Only the event interface gives a number's own digits.
class tree_builder final : public nlohmann::json_sax<nlohmann::json> {
 public:
  bool null() override { return add(kind::null, {}); }
  bool boolean(bool truth) override { return add(kind::number, truth ? "true" : "false"); }
  // Only what starts with a minus comes here, so its zero is -0.
  bool number_integer(number_integer_t number) override {
    return add(kind::number, number == 0 ? "-0" : std::to_string(number));
  }
  bool number_unsigned(number_unsigned_t number) override {
    return add(kind::number, std::to_string(number));
  }
  bool number_float(number_float_t /*rounded*/, const string_t& digits) override {
    return add(kind::number, digits);
  }
  bool string(string_t& text) override { return add(kind::string, text); }
  bool binary(binary_t& /*bytes*/) override { return false; }
  bool start_object(std::size_t /*size*/) override { return open(kind::object); }
  bool start_array(std::size_t /*size*/) override { return open(kind::array); }
  bool end_object() override { return end_array(); }
  bool end_array() override {
    open_.pop_back();
    return true;
  }
  bool key(string_t& name) override {
    key_ = name;
    return true;
  }
  bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                   const nlohmann::json::exception& failure) override {
    const std::string_view message = failure.what();
    throw exception{messages::fail(errc::syntax_error,
                                   "this is not JSON: ", message.substr(message.find(']') + 2))};
  }

  json_node take() { return std::move(document_.items.front()); }

 private:
  bool add(kind form, std::string text) {
    open_.back()->items.push_back({form, std::move(text), std::exchange(key_, {})});
    return true;
  }
  bool open(kind form) {
    if (open_.size() > max_nesting)
      throw exception{messages::fail(errc::limit_exceeded, "the JSON is nested more than ",
                                     max_nesting, " deep")};
    add(form, {});
    open_.push_back(&open_.back()->items.back());
    return true;
  }

  json_node document_;
  std::vector<json_node*> open_{&document_};
  std::string key_;
};

// JSON has no numbers for these, and null would lose which it was.
std::string json_real(long double number) {
  const auto rounded = static_cast<double>(number);
  if (std::isnan(rounded)) return R"("nan")";
  if (std::isinf(number)) return number < 0 ? R"("-inf")" : R"("inf")";
  return std::isinf(rounded) ? value{number}.to_string() : value{rounded}.to_string();
}

// `type` is that of `whole`, or of an anonymous member of it.
std::string aggregate_json(const cdata& whole, const ctype& type) {
  std::string items;
  const auto add = [&](const std::string& item) { items += items.empty() ? item : ", " + item; };
  for (std::size_t index = 0; index < type.length(); ++index)
    add(to_json(whole.get(index).value()));
  for (const field_info& member : type.members()) {
    if (member.is_bit_field && member.name.empty()) continue;
    add(member.name.empty() ? aggregate_json(whole, *member.type)
                            : to_json(whole.get(member.name).value()));
    if (type.kind() == type_kind::union_type) break;
  }
  return '[' + items + ']';
}

}  // namespace

std::string to_json(const value& given) {
  const datum shown = given.inspect();
  switch (shown.kind) {
    case value_kind::boolean: return std::to_string(shown.integer);
    case value_kind::integer: return given.to_string();
    case value_kind::real: return json_real(shown.exact_real());
    case value_kind::complex:
      return concat('[', json_real(shown.complex.real), ", ", json_real(shown.complex.imaginary),
                    ']');
    case value_kind::pointer:
      return std::to_string(reinterpret_cast<std::uintptr_t>(shown.pointer.address));
    case value_kind::data: return aggregate_json(*cdata::from(shown), *shown.data->type);
    default: return "null";
  }
}

json_node parse_json(std::string_view text) {
  tree_builder builder;
  nlohmann::json::sax_parse(text, &builder);
  return builder.take();
}

std::string json_string(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace MORTISE_NAMESPACE::cli
