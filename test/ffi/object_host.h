// A host in the manner of a JavaScript engine: its strings are UTF-16, it has buffers and objects,
// and it runs on one thread with an event loop.
#pragma once

#include <mortise/ffi.h>

#include <functional>
#include <map>
#include <memory>
#include <semaphore>
#include <string>
#include <variant>
#include <vector>

struct event_loop final : mortise::single_thread_attachment {
  std::counting_semaphore<> wakes{0};

 protected:
  void on_post() noexcept override { wakes.release(); }
};

struct node;
using js = std::shared_ptr<node>;

struct node {
  using array = std::vector<js>;
  using object = std::map<std::string, js, std::less<>>;
  using buffer = std::vector<unsigned char>;
  using integers = std::vector<int>;
  using function = std::function<mortise::result<js>(std::span<const js>)>;

  std::variant<mortise::value, std::u16string, array, object, buffer, integers, function> held;
};

template <class T>
js make_js(T held) {
  return std::make_shared<node>(node{std::move(held)});
}
inline js number(double held) { return make_js(mortise::value{held}); }

template <class T>
T c_value(const mortise::result<js>& given) {
  return std::get<mortise::value>(given.value()->held).as<T>().value();
}

struct object_host {
  using context = event_loop*;
  using value = js;
  using pin = js;
  using datum = mortise::datum;
  template <class T>
  using result = mortise::result<T>;

  static datum inspect(context /*loop*/, const js& given) {
    if (const auto* const plain = std::get_if<mortise::value>(&given->held))
      return plain->inspect();
    if (auto* const bytes = std::get_if<node::buffer>(&given->held))
      return datum::of_buffer(mortise::type_of<void>(), bytes->data(), bytes->size());
    if (auto* const numbers = std::get_if<node::integers>(&given->held))
      return datum::of_buffer(mortise::type_of<int>(), numbers->data(), 4 * numbers->size());
    if (std::holds_alternative<node::array>(given->held)) return datum::of_items(false);
    if (std::holds_alternative<node::object>(given->held)) return datum::of_object();
    return datum::of_other("string or function");
  }

  // A string is narrowed for `char`, and copied as it is for 16-bit units.
  static result<datum> convert(context loop, const js& given,
                               mortise::conversion_request& request) {
    const auto* const text = std::get_if<std::u16string>(&given->held);
    if (text == nullptr) return request.loosely(inspect(loop, given));
    if (request.wanted().element().size() == 2) {
      MORTISE_TRY_LET(room, request.scratch(2 * (text->size() + 1)));
      std::memcpy(room.data(), text->c_str(), room.size());
      return datum::of_buffer(mortise::type_of<const void>(), room.data(), room.size());
    }
    MORTISE_TRY_LET(room, request.scratch(text->size() + 1));
    for (std::size_t index = 0; index < room.size(); ++index) {
      if ((*text)[index] > 127) return mortise::error{mortise::errc::invalid_text, "not ASCII"};
      room[index] = static_cast<char>((*text)[index]);
    }
    return datum::of_string(mortise::value_kind::text, {room.data(), text->size(), nullptr, false});
  }

  static result<js> make(context /*loop*/, const datum& given) {
    return make_js(mortise::value::of(given));
  }
  static result<void> for_each(context /*loop*/, const js& items, auto&& each) {
    for (const js& item : std::get<node::array>(items->held)) MORTISE_TRY(each({}, item));
    return {};
  }
  static result<js> make_pin(context /*loop*/, const js& kept) { return kept; }
  static result<js> pinned_value(context /*loop*/, const js& kept) { return kept; }

  static constexpr bool passes_items_by_pointer = true;
  static result<void> get_field(context /*loop*/, const js& of, std::string_view name,
                                auto&& each) {
    const auto& fields = std::get<node::object>(of->held);
    const auto found = fields.find(name);
    return found != fields.end() ? each(found->second) : result<void>{};
  }
  static result<js> make_items(context /*loop*/, bool are_named, std::size_t count) {
    return are_named ? make_js(node::object{}) : make_js(node::array(count));
  }
  static result<void> set_item(context /*loop*/, const js& items, const mortise::selector& part,
                               const js& item) {
    (part.is_index() ? std::get<node::array>(items->held).at(static_cast<std::size_t>(part.index()))
                     : std::get<node::object>(items->held)[std::string{part.path()}]) = item;
    return {};
  }

  static result<js> call(context /*loop*/, const js& callee, std::span<const js> arguments) {
    return std::get<node::function>(callee->held)(arguments);
  }
  static result<void> around_callback(context loop, auto run) {
    return loop->on_own_thread([&] { return run(loop); });
  }
};
