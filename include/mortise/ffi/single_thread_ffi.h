// All the FFI state of a VM that has no lock and whose objects do not move, such as Lua: the
// attachment, the FFI and the heap of boxes, with the order in which they must be swept and closed.
//
// Derive the VM's state from it, and create that with `new`. End it with shut_down() and destroy().
#pragma once

#include <deque>
#include <optional>
#include <utility>

#include <mortise/ffi/basic_ffi.h>
#include <mortise/ffi/c_object.h>
#include <mortise/ffi/single_thread_attachment.h>

namespace MORTISE_NAMESPACE {

template <host Host>
class single_thread_ffi : public single_thread_attachment {
 public:
  using context = typename Host::context;

  // Call it after each of the VM's collections, once the live boxes have been marked.
  void sweep() {
    heap->sweep();
    ffi->collect_cycles();
    run_disposals();
  }
  // Runs the finalisers, so call it while the VM can still run code. Later callbacks are refused.
  void shut_down() {
    run_disposals();
    ffi->run_finalisers(stored_);
    close();
  }
  // Call it once the VM has released its C values, so that their cycles can be freed. The object is
  // deleted when its last callback and handle have gone.
  void destroy() noexcept {
    heap.reset();
    ffi.reset();
    release();
  }

  // For Host::make_function. The function lives as long as this object.
  basic_function<Host>& keep(basic_function<Host> bound) {
    return functions_.emplace_back(std::move(bound));
  }

  // Both are empty after destroy().
  std::optional<basic_ffi<Host>> ffi;
  std::optional<c_heap> heap{std::in_place};

 protected:
  // Callbacks and finalisers get `stored` as their context. `source` is given to basic_ffi.
  template <class... Source>
  explicit single_thread_ffi(context stored, Source&&... source)
      : ffi{std::in_place, std::forward<Source>(source)...}, stored_{stored} {
    ffi->set_attachment(*this, stored);
  }

 private:
  context stored_;
  std::deque<basic_function<Host>> functions_;
};

}  // namespace MORTISE_NAMESPACE
