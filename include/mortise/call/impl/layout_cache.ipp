// A cache of the layouts of recently bound function types.
//
// An entry holds no reference to its type. No later type reuses a key, so the entry of a destroyed
// type never matches, and is eventually replaced. No thread ever blocks here: a thread that finds
// an entry locked classifies the type itself. That also makes the cache safe across fork().
#pragma once

#include <algorithm>
#include <array>
#include <atomic>

#include <mortise/base/impl/failure.h>
#include <mortise/call/impl/layouts.h>
#include <mortise/types/impl/arena.h>

namespace MORTISE_NAMESPACE::detail {
namespace {

class layout_cache_entry {
 public:
  bool is_empty() const { return key_.load(std::memory_order_relaxed) == 0; }

  ref<call_layout> find(std::uint64_t key) {
    if (key_.load(std::memory_order_relaxed) != key || !try_lock()) return {};
    auto found =
        ref<call_layout>::share(key_.load(std::memory_order_relaxed) == key ? layout_ : nullptr);
    unlock();
    return found;
  }

  void replace(std::uint64_t key, ref<call_layout> layout) {
    if (!try_lock()) return;
    key_.store(key, std::memory_order_relaxed);
    const auto replaced = ref<call_layout>::adopt(std::exchange(layout_, layout.leak()));
    unlock();
  }

 private:
  bool try_lock() { return !is_in_use_.exchange(true, std::memory_order_acquire); }
  void unlock() { is_in_use_.store(false, std::memory_order_release); }

  std::atomic<std::uint64_t> key_{0};
  call_layout* layout_ = nullptr;  // owns one reference
  std::atomic<bool> is_in_use_{false};
};

constinit std::array<std::array<layout_cache_entry, 4>, 256> layout_buckets;
constinit std::atomic<unsigned> replacements{0};

// Empties the cache when a plug-in is unloaded. This also runs at process exit, when the cache
// stays usable for threads that are still running.
const struct cache_owner {
  ~cache_owner() {
    for (auto& bucket : layout_buckets) {
      for (layout_cache_entry& each : bucket) {
        if (!each.is_empty()) each.replace(0, {});
      }
    }
  }
} the_cache_owner;

}  // namespace

result<ref<call_layout>> layout_for(const ctype& signature, passing how) {
  std::uint64_t key = mix_bits(key_of(signature.canonical())) + static_cast<std::uint64_t>(how);
  const std::span<const parameter_traits> declared = signature.traits().parameters;
  for (std::size_t index = 0; index < declared.size(); ++index) {
    if (declared[index].is_nonnull) key = mix_bits(key + index);
  }
  auto& bucket = layout_buckets[key >> 56];
  for (layout_cache_entry& each : bucket) {
    if (ref<call_layout> found = each.find(key)) return found;
  }
  MORTISE_TRY_LET(made, make_layout(signature, arity_of(signature), how));
  auto* const empty = std::ranges::find_if(bucket, &layout_cache_entry::is_empty);
  (empty != bucket.end() ? *empty : bucket[replacements++ % bucket.size()]).replace(key, made);
  return std::move(made);
}

}  // namespace MORTISE_NAMESPACE::detail
