// The ordinary functions of the layer `value`. A program compiles this file once: through
// <mortise/implementation.h>, or through the layer's link target.
#pragma once

#include <mortise/value/impl/cycle_collector.ipp>
#include <mortise/value/impl/jumps.ipp>
#include <mortise/value/impl/loans.ipp>
#include <mortise/value/impl/numbers.ipp>
#include <mortise/value/impl/object.ipp>
#include <mortise/value/impl/order.ipp>
#include <mortise/value/impl/pointers.ipp>
#include <mortise/value/impl/presentation.ipp>
#include <mortise/value/impl/print.ipp>
#include <mortise/value/impl/spare_blocks.ipp>
#include <mortise/value/impl/strings.ipp>
#include <mortise/value/impl/thread_exit.ipp>
#include <mortise/value/impl/tracing.ipp>
#include <mortise/value/impl/value.ipp>
