// The functions that jumps.ipp and loans.ipp share.
#pragma once

#include <cstdint>
#include <span>

#include <mortise/value/jumps.h>

namespace MORTISE_NAMESPACE::detail {

// The frames are sorted from the highest position down, and oldest first at equal positions.
std::span<const open_frame> frames_at_or_above(std::uintptr_t position) noexcept;

// Removes each frame at or below `position` that is newer than `serial`, and runs its abandon
// function. Skips the frame whose subject is `spared`. `position` must belong to a running
// function.
void abandon_frames(std::uintptr_t position, std::uint64_t serial = 0,
                    const void* spared = nullptr) noexcept;

// Suspends the current call if it lies at or below `position`, so that the call has a frame.
void suspend_call_beneath(std::uintptr_t position) noexcept;

}  // namespace MORTISE_NAMESPACE::detail
