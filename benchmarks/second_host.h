// A small virtual machine as a second host, with tagged values of 16 bytes that are trivial to
// copy.
//
// Strings and lists live as long as the machine. A cdata or an owned pointer goes in a box, which
// lives until the innermost `scope` ends. A light pointer holds no count on its type, so the
// program must keep its declarations. One thread uses a machine.
#pragma once

#include <mortise/data.h>

#include <array>
#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

struct vm_value {
  // Any larger tag is the address of a light pointer's ctype.
  enum : std::uintptr_t {
    nil_tag,
    boolean_tag,
    integer_tag,
    real_tag,
    string_tag,
    list_tag,
    box_tag
  };

  std::uintptr_t tag = nil_tag;
  union {
    std::int64_t integer = 0;  // and a boolean, as 0 or 1
    double real;
    const std::string* string;
    const std::vector<vm_value>* list;
    const mortise::value* box;
    void* address;
  };
};
static_assert(sizeof(vm_value) == 16 && std::is_trivially_copyable_v<vm_value>);

class small_vm {
 public:
  // Frees the boxes that were made during its life.
  class scope {
   public:
    explicit scope(small_vm* vm) : vm_{vm}, height_{vm->height_} {}
    scope(const scope&) = delete;
    scope& operator=(const scope&) = delete;
    ~scope() {
      while (vm_->height_ != height_) vm_->boxes_[--vm_->height_] = {};
    }

   private:
    small_vm* vm_;
    std::size_t height_;
  };

  vm_value make_string(std::string_view text) {
    return {vm_value::string_tag, {.string = &strings_.emplace_back(text)}};
  }
  vm_value make_list(std::vector<vm_value> items) {
    return {vm_value::list_tag, {.list = &lists_.emplace_back(std::move(items))}};
  }
  mortise::result<vm_value> make_box(mortise::value held) {
    if (height_ == boxes_.size()) return no_room();
    boxes_[height_] = std::move(held);
    return vm_value{vm_value::box_tag, {.box = &boxes_[height_++]}};
  }

 private:
  [[gnu::cold, gnu::noinline]] static mortise::error no_room() {
    return {mortise::errc::out_of_memory, "the machine has no room for another box"};
  }

  std::deque<std::string> strings_;
  std::deque<std::vector<vm_value>> lists_;
  std::size_t height_ = 0;
  std::array<mortise::value, 64> boxes_;
};

struct second_host {
  using context = small_vm*;
  using value = vm_value;
  using callback_scope = small_vm::scope;
  struct pin {
    vm_value kept;
    mortise::value boxed;  // the contents of a box, which may be freed before the pin
  };

  static mortise::datum inspect(small_vm* /*vm*/, const vm_value& shown) {
    using mortise::datum;
    switch (shown.tag) {
      case vm_value::nil_tag: return {};
      case vm_value::boolean_tag: return datum::of(shown.integer != 0);
      case vm_value::integer_tag: return datum::of(shown.integer);
      case vm_value::real_tag: return datum::of(shown.real);
      case vm_value::string_tag:
        return datum::of_string(mortise::value_kind::text,
                                {shown.string->c_str(), shown.string->size(), nullptr, false});
      case vm_value::list_tag: return datum::of_items(false);
      case vm_value::box_tag: return shown.box->inspect();
      default:
        return datum::of_pointer(*reinterpret_cast<const mortise::ctype*>(shown.tag),
                                 shown.address);
    }
  }

  static mortise::result<vm_value> make(small_vm* vm, const mortise::datum& shown) {
    using enum mortise::value_kind;
    if (shown.kind == integer && !shown.is_wide)
      return vm_value{vm_value::integer_tag, {shown.integer}};
    if (shown.kind == real && !shown.is_wide)
      return vm_value{vm_value::real_tag, {.real = shown.real}};
    if (shown.kind == pointer && shown.pointer.owner == nullptr) {
      return vm_value{reinterpret_cast<std::uintptr_t>(shown.pointer.type),
                      {.address = shown.pointer.address}};
    }
    if (shown.kind == boolean) return vm_value{vm_value::boolean_tag, {shown.integer}};
    if (shown.kind == null) return vm_value{};
    return vm->make_box(mortise::value::of(shown));
  }

  template <class Each>
  static mortise::result<void> for_each(small_vm* /*vm*/, const vm_value& items, Each&& each) {
    for (const vm_value& item : *items.list) {
      if (mortise::result<void> done = each(std::string_view{}, item); !done) return done;
    }
    return {};
  }

  static mortise::result<pin> make_pin(small_vm* /*vm*/, const vm_value& kept) {
    return pin{kept, kept.tag == vm_value::box_tag ? *kept.box : mortise::value{}};
  }
  static mortise::result<vm_value> pinned_value(small_vm* vm, const pin& held) {
    if (held.kept.tag == vm_value::box_tag) return vm->make_box(held.boxed);
    return held.kept;
  }
};

static_assert(mortise::host<second_host>);
