// A typed C pointer. A pointer that was made from owned memory keeps the memory alive and checks
// its bounds; a pointer that came from C does neither. A cpointer is immutable, and threads may
// share it.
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

  // From a pointer value, or a cdata of pointer type. value::as<cpointer>() calls this.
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

  // These return views of `*p`, of `p[index]`, and of the `count` elements that start at `*p`.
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
    if (detail::slot found{}; detail::find_through_pointer(inspect().pointer, index, found))
        [[likely]]
      return detail::store_slot<Host>(found, from, in);
    result<basic_cdata<Host>> element = (*this)[index];
    return element ? element->assign(from, in) : std::move(element).error();
  }

  // Arithmetic counts elements. A pointer with bounds may move as far as one past the end.
  result<basic_cpointer> operator+(std::ptrdiff_t count) const {
    return wrap(detail::advanced(to_, count));
  }
  result<std::ptrdiff_t> operator-(const basic_cpointer& other) const {
    return detail::distance(to_, other.to_);
  }
  bool operator==(const basic_cpointer& other) const noexcept {
    return address() == other.address();
  }

  // Takes ownership of memory that came from C. `release(address)` runs once, on whichever thread
  // destroys the last pointer or view derived from the result. `count`, if given, sets the bounds
  // in elements. If adopt() fails, the caller still owns the memory.
  template <class Release>
  result<basic_cpointer> adopt(Release release, std::optional<std::size_t> count = {}) const {
    return wrap(detail::adopt(
        to_, ref<detail::deleter>::adopt(new deleter_for<Release>{std::move(release)}),
        count ? &*count : nullptr));
  }

  // Like adopt(), for a pointer that may already have an owner. The original owner and `kept` stay
  // alive until `release` has run. A cycle collector can see `kept`, but cannot see what `release`
  // has captured.
  template <class Release>
  result<basic_cpointer> guard(Release release, value kept = {}) const {
    return wrap(detail::guarded(to_, ref<detail::deleter>::adopt(new deleter_for<Release>{
                                         std::move(release), std::move(kept)})));
  }

 private:
  // Converts to any pointer type, so that `release` can be `sqlite3_close` as well as `free`.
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
    if (detail::slot found{}; detail::find_through_pointer(inspect().pointer, index, found))
        [[likely]]
      return detail::pack<Host>(detail::load_slot<Host>(found, in));
    result<basic_cdata<Host>> element = (*this)[index];
    return detail::pack<Host>(element ? element->load(in) : std::move(element).error());
  }

  explicit basic_cpointer(detail::pointer_target to) noexcept : to_{std::move(to)} {}

  detail::pointer_target to_;
};

using cpointer = basic_cpointer<builtin_host>;

// A pointer to the data, or to an array's first element, plus `offset` bytes.
template <host Host>
result<basic_cpointer<Host>> byref(const basic_cdata<Host>& data, std::ptrdiff_t offset = 0) {
  return basic_cpointer<Host>::wrap(
      detail::address_of(static_cast<detail::data_object&>(*data.inspect().data), offset));
}

// C's cast to a number or pointer type: integers wrap, reals lose their fraction, and any pointer,
// cdata, text or integer converts to any pointer type. The result keeps its source's memory alive,
// and text stays read-only.
template <host Host = builtin_host>
result<typename Host::value> cast(const ctype& type, const typename Host::value& from,
                                  typename Host::context in = detail::no_context<Host>()) {
  result<detail::loaded> made = detail::cast(type, detail::host_adapter<Host>::erase(in, &from));
  if (!made) return std::move(made).error();
  return detail::to_host<Host>(in, *made);
}

}  // namespace MORTISE_NAMESPACE
