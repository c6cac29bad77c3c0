// The table of accepted pairs of types, and its invalidation when a type is completed.
#pragma once

#include <mortise/types/impl/factory.h>
#include <mortise/types/matches.h>

namespace MORTISE_NAMESPACE::detail {

alignas(64) constinit std::atomic<std::uint64_t> known_matches[match_buckets][2]{};

namespace {

constinit std::atomic<std::uint64_t> completions{0};
constinit std::atomic<bool> has_matches{false};

// Whether this copy of the library learns when the type is completed. A copy in another shared
// object would not tell it, so matches with that copy's types are not cached.
bool is_tracked(const ctype& type) {
  const ctype* named = &type.canonical();
  while (named->kind() == type_kind::pointer || named->has_elements())
    named = &named->element().canonical();
  const arena* const owner = data_of(*named).owner;
  return owner == nullptr || owner->is_of_this_copy();
}

}  // namespace

MORTISE_NOINLINE std::uint64_t key_of(const ctype& type) noexcept {
  const std::atomic_ref offset{type_access::key_offset(type)};
  if (std::uint64_t unset = 0;
      offset.load(std::memory_order_relaxed) == 0 && data_of(type).owner == nullptr)
    offset.compare_exchange_strong(unset, mix_bits(next_serial()));
  return lookup_key(type);
}

std::uint64_t completion_epoch() noexcept { return completions.load(); }

void note_reused_addresses() noexcept { ++completions; }

void note_completion() noexcept {
  ++completions;
  if (!has_matches || !has_matches.exchange(false)) return;
  for (auto& bucket : known_matches) {
    for (std::atomic<std::uint64_t>& match : bucket) match.store(0, std::memory_order_relaxed);
  }
}

match_learner::match_learner() noexcept : epoch_{completion_epoch()} {}

void match_learner::accept(const ctype& wanted, const ctype& given, given_as form,
                           bool is_read_only) const noexcept {
  key_of(given);
  const std::uint64_t match = match_of(wanted_key(key_of(wanted)), given, form, is_read_only);
  if (is_known(match) || !is_tracked(wanted) || !is_tracked(given)) return;
  auto& bucket = bucket_for(match);
  bucket[1] = bucket[0].exchange(match);
  has_matches = true;
  if (completion_epoch() != epoch_) bucket[0] = bucket[1] = 0;
}

}  // namespace MORTISE_NAMESPACE::detail
