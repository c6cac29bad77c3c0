// The layer `ffi`: a whole FFI for any virtual machine. Start at ffi/basic_ffi.h.
#pragma once

#include <mortise/base/messages.h>
#include <mortise/call.h>
#include <mortise/data.h>
#include <mortise/ffi/basic_ffi.h>
#include <mortise/ffi/c_object.h>
#include <mortise/ffi/cffi_functions.h>
#include <mortise/ffi/cffi_types.h>
#include <mortise/ffi/deferred_work.h>
#include <mortise/ffi/foreign_buffer.h>
#include <mortise/ffi/functions.h>
#include <mortise/ffi/own_lock_attachment.h>
#include <mortise/ffi/pending_call.h>
#include <mortise/ffi/single_thread_ffi.h>
#include <mortise/ffi/wrapping.h>
#include <mortise/types.h>
#include <mortise/value.h>
