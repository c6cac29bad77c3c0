// A typed C pointer. One that was made from owned memory keeps it alive, and checks its bounds;
// one that came from C does neither. It is immutable, and threads may share it.
#pragma once

#include <cstddef>
#include <optional>
#include <utility>

#include <mortise/data/cdata.h>

namespace MORTISE_NAMESPACE {

template <host Host>
class basic_cpointer {
 public:
  using context = typename Host::context;
  using value_type = typename Host::value;

  // From a pointer value, or a cdata of pointer type. value::as<cpointer>() comes here.
  static result<basic_cpointer> from(const datum& inspected) {
    return wrap(detail::pointer_in(inspected));
  }
  datum inspect() const noexcept {
    return datum::of_pointer(*to_.type, to_.address, to_.owner.get());
  }
  operator value() const
    requires std::is_same_v<value_type, value>
  {
    return value::of(inspect());
  }

  static result<basic_cpointer> wrap(result<detail::pointer_target> made) {
    if (!made) return std::move(made).error();
    return basic_cpointer{*std::move(made)};
  }

  const ctype& type() const noexcept { return *to_.type; }
  void* address() const noexcept { return to_.address; }
  bool is_null() const noexcept { return to_.address == nullptr; }

  // These are views: `*p`, `p[index]`, and the array of `count` elements that starts at `*p`.
  result<basic_cdata<Host>> contents() const {
    return basic_cdata<Host>::wrap(detail::dereference(to_));
  }
  result<basic_cdata<Host>> operator[](std::ptrdiff_t index) const {
    result<basic_cpointer> moved = *this + index;
    if (!moved) return std::move(moved).error();
    return moved->contents();
  }
  result<basic_cdata<Host>> array(std::size_t count) const {
    return basic_cdata<Host>::wrap(detail::dereference(to_, &count));
  }

  MORTISE_ALWAYS_INLINE result<value_type> get(std::ptrdiff_t index,
                                               context in = detail::no_context<Host>()) const {
    return detail::unpack<Host>(load_element(index, in));
  }
  result<void> set(std::ptrdiff_t index, const value_type& from,
                   context in = detail::no_context<Host>()) const {
    if (detail::slot found{}; detail::find_behind(inspect().pointer, index, found)) [[likely]]
      return detail::store_slot<Host>(found, from, in);
    result<basic_cdata<Host>> element = (*this)[index];
    return element ? element->assign(from, in) : std::move(element).error();
  }

  // In elements. A pointer with bounds may go as far as one past the end.
  result<basic_cpointer> operator+(std::ptrdiff_t count) const {
    return wrap(detail::advanced(to_, count));
  }
  result<std::ptrdiff_t> operator-(const basic_cpointer& other) const {
    return detail::distance(to_, other.to_);
  }
  bool operator==(const basic_cpointer& other) const noexcept {
    return address() == other.address();
  }

  // Takes over memory that C gave: `release(address)` runs once, on whichever thread drops the last
  // pointer or view that came from the result. `count` bounds it, in elements.
  // If this fails, nothing has been taken over.
  template <class Release>
  result<basic_cpointer> adopt(Release release, std::optional<std::size_t> count = {}) const {
    return wrap(detail::adopt(
        to_, ref<detail::deleter>::adopt(new deleter_for<Release>{std::move(release)}),
        count ? &*count : nullptr));
  }

  // The same for a pointer that may have an owner already, which then outlives `release`.
  // So does `kept`, which a collector of cycles sees, unlike what `release` has captured.
  template <class Release>
  result<basic_cpointer> guard(Release release, value kept = {}) const {
    return wrap(detail::guarded(to_, ref<detail::deleter>::adopt(new deleter_for<Release>{
                                         std::move(release), std::move(kept)})));
  }

 private:
  // Converts to any pointer, so that `sqlite3_close` serves as well as `free`.
  struct any_pointer {
    void* address;
    template <class T>
    operator T*() const noexcept {
      return static_cast<T*>(address);
    }
    operator value() const noexcept { return address; }
  };

  template <class Release>
  struct deleter_for : detail::deleter {
    explicit deleter_for(Release given, value needed = {})
        : deleter{table}, release{std::move(given)}, kept{std::move(needed)} {
      run = [](deleter& self, void* address) MORTISE_DETAIL_ANY_TARGET {
        (void)static_cast<deleter_for&>(self).release(any_pointer{address});
      };
    }
    MORTISE_DETAIL_ANY_TARGET static void visit(const object& holder, object_visitor each,
                                                void* state) {
      if (object* const held = static_cast<const deleter_for&>(holder).kept.heap_object())
        each(*held, state);
    }
    static constexpr object_operations table{"deleter", &detail::delete_object<deleter_for>, &visit,
                                             nullptr};
    Release release;
    value kept;
  };

  MORTISE_NOINLINE detail::packed_result<Host> load_element(std::ptrdiff_t index,
                                                            context in) const {
    if (detail::slot found{}; detail::find_behind(inspect().pointer, index, found)) [[likely]]
      return detail::pack<Host>(detail::load_slot<Host>(found, in));
    result<basic_cdata<Host>> element = (*this)[index];
    return detail::pack<Host>(element ? element->load(in) : std::move(element).error());
  }

  explicit basic_cpointer(detail::pointer_target to) noexcept : to_{std::move(to)} {}

  detail::pointer_target to_;
};

using cpointer = basic_cpointer<builtin_host>;

// A pointer to the data, or to an array's first element, moved on by `offset` bytes.
template <host Host>
result<basic_cpointer<Host>> byref(const basic_cdata<Host>& data, std::ptrdiff_t offset = 0) {
  return basic_cpointer<Host>::wrap(
      detail::address_of(static_cast<detail::data_object&>(*data.inspect().data), offset));
}

// C's cast, to a number or a pointer: integers wrap, reals lose their fraction, and any pointer,
// cdata, text or integer becomes any pointer. The result keeps its source's memory alive, and
// text stays read-only.
template <host Host = builtin_host>
result<typename Host::value> cast(const ctype& type, const typename Host::value& from,
                                  typename Host::context in = detail::no_context<Host>()) {
  result<detail::loaded> made = detail::cast(type, detail::host_adapter<Host>::erase(in, &from));
  if (!made) return std::move(made).error();
  return detail::to_host<Host>(in, *made);
}

}  // namespace MORTISE_NAMESPACE
