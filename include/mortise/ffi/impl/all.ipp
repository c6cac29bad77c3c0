// The ordinary functions of the layer `ffi`. A program compiles this file once: through
// <mortise/implementation.h>, or through the layer's link target.
#pragma once

#include <mortise/ffi/impl/c_heap.ipp>
#include <mortise/ffi/impl/cffi_types.ipp>
#include <mortise/ffi/impl/creation.ipp>
#include <mortise/ffi/impl/deferred_work.ipp>
#include <mortise/ffi/impl/foreign_buffer.ipp>
#include <mortise/ffi/impl/keeping.ipp>
#include <mortise/ffi/impl/memory.ipp>
#include <mortise/ffi/impl/named_objects.ipp>
#include <mortise/ffi/impl/parts.ipp>
#include <mortise/ffi/impl/pending_call.ipp>
#include <mortise/ffi/impl/single_thread_attachment.ipp>
#include <mortise/ffi/impl/symbols.ipp>
#include <mortise/ffi/impl/type_names.ipp>
#include <mortise/ffi/impl/type_registry.ipp>
#include <mortise/ffi/impl/wrapping.ipp>
