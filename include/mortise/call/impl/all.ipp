// The ordinary functions of the layer `call`. A program compiles this file once: through
// <mortise/implementation.h>, or through the layer's link target.
#pragma once

#include <mortise/call/impl/aarch64_invoker.ipp>
#include <mortise/call/impl/aarch64_trampolines.ipp>
#include <mortise/call/impl/bind.ipp>
#include <mortise/call/impl/builtin_thunks.ipp>
#include <mortise/call/impl/callback_attachment.ipp>
#include <mortise/call/impl/callback_dispatch.ipp>
#include <mortise/call/impl/callback_slots.ipp>
#include <mortise/call/impl/callback_threads.ipp>
#include <mortise/call/impl/checked_call.ipp>
#include <mortise/call/impl/checks.ipp>
#include <mortise/call/impl/declared_rules.ipp>
#include <mortise/call/impl/explain.ipp>
#include <mortise/call/impl/foreign_call.ipp>
#include <mortise/call/impl/formats.ipp>
#include <mortise/call/impl/known_functions.ipp>
#include <mortise/call/impl/layout_cache.ipp>
#include <mortise/call/impl/layouts.ipp>
#include <mortise/call/impl/libffi.ipp>
#include <mortise/call/impl/libffi_closure.ipp>
#include <mortise/call/impl/library.ipp>
#include <mortise/call/impl/library_files.ipp>
#include <mortise/call/impl/library_lookup.ipp>
#include <mortise/call/impl/library_symbol.ipp>
#include <mortise/call/impl/loader.ipp>
#include <mortise/call/impl/macros.ipp>
#include <mortise/call/impl/raw_calls.ipp>
#include <mortise/call/impl/symbols.ipp>
#include <mortise/call/impl/variadic.ipp>
#include <mortise/call/impl/without_libffi.ipp>
#include <mortise/call/impl/wrapped_function.ipp>
#include <mortise/call/impl/wrappers.ipp>
#include <mortise/call/impl/x86_64_invoker.ipp>
#include <mortise/call/impl/x86_64_trampolines.ipp>
