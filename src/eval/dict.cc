// The dict. One array holds the entries in insertion order, and an open-addressed table holds their
// hashes and positions.
#include <algorithm>
#include <bit>
#include <cstdlib>

#include <mortise/eval/operations.h>

#include "src/eval/raising.h"
#include "src/eval/words.h"

namespace MORTISE_NAMESPACE::eval {
namespace {

// The key of an erased entry. The entry's slot stays occupied until the next rebuild.
constexpr value_words gap{tag::null, 2};

bool is_gap(const value& key) {
  return words_of(key).tag == gap.tag && words_of(key).payload == gap.payload;
}

// Probing starts at the hash's low bits, so that consecutive integers get neighbouring slots. The
// stride depends on all the bits of the hash, and is odd so that probing reaches every slot.
std::size_t slot_after(std::size_t slot, std::uint64_t hash, std::size_t slot_count) {
  const std::size_t stride = hash * 0x9e3779b97f4a7c15 >> std::countl_zero(slot_count - 1) | 1;
  return (slot + stride) & (slot_count - 1);
}

}  // namespace

constexpr object_type dict::type = type_for<dict>();

dict::~dict() { std::free(slots_); }

// Returns the key's slot, or the free slot where the key would be inserted.
result<dict::slot*> dict::slot_for(const value& key, std::uint64_t hash) const {
  for (std::size_t at = hash & (slot_count_ - 1);; at = slot_after(at, hash, slot_count_)) {
    slot& next = slots_[at];
    if (next.number == 0) return &next;
    if (next.hash != hash || is_gap(entries_[2 * next.number - 2])) continue;
    MORTISE_TRY_LET(is_same, are_equal(entries_[2 * next.number - 2], key));
    if (is_same) return &next;
  }
}

result<const value*> dict::find(const value& key) const {
  MORTISE_TRY_LET(hashed, hash(key));
  if (size_ == 0) return nullptr;
  MORTISE_TRY_LET(found, slot_for(key, hashed));
  return found->number != 0 ? &entries_[2 * found->number - 1] : nullptr;
}

result<void> dict::set(const value& key, value item) {
  MORTISE_TRY_LET(hashed, hash(key));
  value own_key = is_none(key) ? value{} : key;
  if (slot_count_ == 0) MORTISE_TRY(rebuild());
  MORTISE_TRY_LET(found, slot_for(own_key, hashed));
  if (found->number != 0) {
    std::swap(entries_[2 * found->number - 1], item);
    return {};
  }
  // Rebuild only when adding a key, because rebuilding moves entries that an iterator may be
  // visiting. Each entry is two values, so this test keeps half the slots free.
  if (entries_.size() >= slot_count_) {
    MORTISE_TRY(rebuild());
    return set(own_key, std::move(item));
  }
  MORTISE_TRY(entries_.push_back(std::move(own_key)));
  MORTISE_TRY(entries_.push_back(std::move(item)));
  *found = {hashed, entries_.size() / 2};
  ++size_;
  ++insertions_;
  return {};
}

result<std::optional<value>> dict::erase(const value& key) {
  MORTISE_TRY_LET(found, find(key));
  if (found == nullptr) return std::nullopt;
  value* const item = &entries_[static_cast<std::size_t>(found - entries_.begin())];
  const value old_key = std::exchange(item[-1], value_access::adopt(gap));
  --size_;
  return std::exchange(*item, item - 1 - entries_.begin());
}

result<void> dict::rebuild() {
  const std::size_t wanted = std::bit_ceil(std::max<std::size_t>(8, 3 * size_ + 2));
  value_array entries;
  MORTISE_TRY(entries.reserve(wanted));
  auto* const slots = static_cast<slot*>(std::calloc(wanted, sizeof(slot)));
  auto* const hashes =
      static_cast<std::uint64_t*>(std::calloc(entries_.size() / 2 + 1, sizeof(std::uint64_t)));
  if (slots == nullptr || hashes == nullptr) {
    std::free(slots);
    std::free(hashes);
    return out_of_memory();
  }
  for (const slot& old : std::span{slots_, slot_count_}) hashes[old.number] = old.hash;
  for (std::size_t index = 0; index < entries_.size(); index += 2) {
    if (is_gap(entries_[index])) continue;
    for (const std::size_t part : {index, index + 1})
      (void)entries.push_back(std::move(entries_[part]));
    const std::uint64_t hash = hashes[index / 2 + 1];
    std::size_t at = hash & (wanted - 1);
    while (slots[at].number != 0) at = slot_after(at, hash, wanted);
    slots[at] = {hash, entries.size() / 2};
  }
  std::free(hashes);
  std::free(std::exchange(slots_, slots));
  slot_count_ = wanted;
  first_ = 0;
  entries_ = std::move(entries);
  return {};
}

dict::entry dict::next(std::size_t& position) const noexcept {
  if (position == 0) {  // Skips leading gaps only once, so removing from the front stays fast.
    while (first_ < entries_.size() && is_gap(entries_[first_])) first_ += 2;
    position = first_;
  }
  while (position < entries_.size()) {
    const value* const key = &entries_[position];
    position += 2;
    if (!is_gap(*key)) return {key, key + 1};
  }
  return {};
}

dict::entry dict::previous(std::size_t& position) const noexcept {
  // The item of a gap holds a position from which all entries up to that gap are gaps too. Skipping
  // them in one step keeps removal from the end fast.
  const std::size_t start = position = std::min(position, entries_.size());
  while (position != 0 && is_gap(entries_[position - 2]))
    position = words_of(entries_[position - 1]).payload;
  if (position != start) entries_[start - 1] = position;
  if (position == 0) return {};
  position -= 2;
  return {&entries_[position], &entries_[position + 1]};
}

result<dict::entry> dict::cursor::advance(const dict& over) {
  if (over.size() != size_) {
    size_ = SIZE_MAX;
    return fail(RuntimeError, "dictionary changed size during iteration");
  }
  // CPython's behaviour in this case depends on when it resizes the dict.
  if (over.insertions_ != insertions_)
    return fail(UnsupportedError, "a dict's keys changed during iteration");
  return goes_back_ ? over.previous(position_) : over.next(position_);
}

void dict::clear() noexcept {
  std::free(std::exchange(slots_, nullptr));
  slot_count_ = size_ = first_ = 0;
  entries_ = {};
}

}  // namespace MORTISE_NAMESPACE::eval
