// Data in a thread's own storage, which the system frees when that thread exits.
//
// So the exiting thread first moves every view of that storage to a copy. A pointer holds its
// address itself and cannot be moved, so its owner is marked as gone, and the pointer is refused.
#pragma once

#include <mortise/data/storage.h>

namespace MORTISE_NAMESPACE::detail {

// Returns a view of all of `root`, whose memory is the calling thread's. Only the view may be given
// to users, since a root cannot be moved.
result<ref<data_object>> view_thread_storage(data_object& root);

// For each new view of a root that `is_thread_storage`.
void add_thread_storage_view(data_object& view);
// For each dying root or view that `is_thread_storage`. Any thread may call either.
void forget_thread_storage(data_object& dying) noexcept;

}  // namespace MORTISE_NAMESPACE::detail
