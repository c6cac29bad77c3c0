// Lists, tuples, dicts, ranges and slices. Any operation that grows one can fail with MemoryError.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>

#include <mortise/eval/objects.h>

namespace MORTISE_NAMESPACE::eval {

// A growable array of values. Unlike std::vector, it returns an error if allocation fails.
class value_array {
 public:
  value_array() noexcept = default;
  value_array(value_array&& other) noexcept { swap(other); }
  value_array& operator=(value_array other) noexcept {
    swap(other);
    return *this;
  }
  ~value_array();

  std::size_t size() const noexcept { return size_; }
  value* begin() const noexcept { return first_; }
  value* end() const noexcept { return first_ + size_; }
  value& operator[](std::size_t index) const noexcept { return first_[index]; }

  result<void> reserve(std::size_t count);
  result<void> push_back(value item) {
    if (size_ == capacity_) [[unlikely]] {
      if (result<void> grown = reserve(size_ + size_ / 2 + 4); !grown) return grown;
    }
    ::new (first_ + size_++) value{std::move(item)};
    return {};
  }
  // Replaces the `count` values from index `start` with `items`. The old values are released only
  // after the array is consistent again.
  result<void> splice(std::size_t start, std::size_t count, value_array items);
  // Removes and returns the value at `index`.
  value take(std::size_t index) noexcept;

 private:
  void swap(value_array& other) noexcept {
    std::swap(first_, other.first_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
  }

  value* first_ = nullptr;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

result<value_array> copy_of(std::span<const value> items);

struct sequence : container {
  sequence(const object_type& of, runtime& in, value_array held)
      : container{of, in}, items{std::move(held)} {}

  template <class Each>
  void visit(Each each) const {
    for (const value& item : items) each(item);
  }
  void clear() noexcept { items = {}; }

  value_array items;
};

struct list : sequence {
  using sequence::sequence;
  static value make(runtime& in, value_array held = {}) {
    return adopt(new list{type, in, std::move(held)});
  }

  static constexpr const char* name = "list";
  static const object_type type;
};

struct tuple : sequence {
  using sequence::sequence;
  static value make(runtime& in, value_array held = {}) {
    return adopt(new tuple{type, in, std::move(held)});
  }

  static constexpr const char* name = "tuple";
  static const object_type type;
};

// Returns null unless the value is a list or a tuple.
inline sequence* as_sequence(const value& given) noexcept {
  if (list* const found = as<list>(given)) return found;
  return as<tuple>(given);
}

// Keeps its keys in the order in which they were first set.
class dict : public container {
 public:
  static value make(runtime& in) { return adopt(new dict{in}); }
  ~dict();

  std::size_t size() const noexcept { return size_; }
  // Returns null if the key is absent. The pointer is valid until the dict changes.
  result<const value*> find(const value& key) const;
  result<void> set(const value& key, value item);
  // Returns the removed item, or nullopt if the key was absent.
  result<std::optional<value>> erase(const value& key);

  struct entry {
    const value* key;  // null at the end
    const value* item;
  };
  // Returns the next entry and advances `position`. Start with a `position` of 0.
  entry next(std::size_t& position) const noexcept;
  // Like next(), but goes backwards. Start with a `position` of SIZE_MAX.
  entry previous(std::size_t& position) const noexcept;

  // An iterator that fails if the dict's keys change during the iteration.
  class cursor {
   public:
    cursor() noexcept = default;
    cursor(const dict& over, bool goes_back) noexcept
        : size_{over.size()},
          insertions_{over.insertions_},
          position_{goes_back ? SIZE_MAX : 0},
          goes_back_{goes_back} {}
    result<entry> advance(const dict& over);

   private:
    std::size_t size_ = 0;
    std::size_t insertions_ = 0;
    std::size_t position_ = 0;
    bool goes_back_ = false;
  };

  template <class Each>
  void visit(Each each) const {
    for (const value& held : entries_) each(held);
  }
  void clear() noexcept;

  static constexpr const char* name = "dict";
  static const object_type type;

 private:
  struct slot {
    std::uint64_t hash;
    std::size_t number;  // the index of the slot's entry + 1, or 0 if the slot is free
  };

  explicit dict(runtime& in) : container{type, in} {}
  result<slot*> slot_for(const value& key, std::uint64_t hash) const;
  result<void> rebuild();

  value_array entries_;  // alternating keys and items; an erased entry leaves a gap
  slot* slots_ = nullptr;
  std::size_t slot_count_ = 0;  // a power of two
  std::size_t size_ = 0;
  std::size_t insertions_ = 0;
  mutable std::size_t first_ = 0;  // all entries before this position are gaps
};

struct range : container {
  // Fails with ValueError for a step of 0. Each argument must be within the range of the loop's
  // integers.
  static result<value> make(runtime& in, int128 start, int128 stop, int128 step = 1);

  int128 length() const noexcept { return length_of(start, stop, step); }
  static int128 length_of(int128 start, int128 stop, int128 step) noexcept {
    const int128 distance = step > 0 ? stop - start : start - stop;
    return distance <= 0 ? 0 : (distance - 1) / (step > 0 ? step : -step) + 1;
  }

  template <class Each>
  void visit(Each /*each*/) const {}
  void clear() noexcept {}

  static constexpr const char* name = "range";
  static const object_type type;
  int128 start;
  int128 stop;
  int128 step;
};

struct slice : container {
  template <class Each>
  void visit(Each each) const {
    for (const value& part : parts) each(part);
  }
  void clear() noexcept {
    for (value& part : parts) part = {};
  }

  static constexpr const char* name = "slice";
  static const object_type type;
  value parts[3];  // start, stop and step
};

}  // namespace MORTISE_NAMESPACE::eval
