// What jumps.ipp and loans.ipp need of each other.
#pragma once

#include <cstdint>
#include <span>

#include <mortise/value/jumps.h>

namespace MORTISE_NAMESPACE::detail {

// From the highest position down; among equals, from the oldest.
std::span<const open_frame> frames_at_or_above(std::uintptr_t position) noexcept;

// Runs the abandon function of each frame at or beneath a running function's position that is newer
// than `serial`, except for the frame of `spared`.
void abandon_frames(std::uintptr_t position, std::uint64_t serial = 0,
                    const void* spared = nullptr) noexcept;

// Suspends the current call if it lies at or beneath `position`, so that it has a frame.
void suspend_call_beneath(std::uintptr_t position) noexcept;

}  // namespace MORTISE_NAMESPACE::detail
