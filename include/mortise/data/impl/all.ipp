// The ordinary functions of the layer `data`. A program compiles this file once: through
// <mortise/implementation.h>, or through the layer's link target.
#pragma once

#include <mortise/data/impl/access.ipp>
#include <mortise/data/impl/buffers.ipp>
#include <mortise/data/impl/cdata.ipp>
#include <mortise/data/impl/conversion.ipp>
#include <mortise/data/impl/field_hints.ipp>
#include <mortise/data/impl/host_conversion.ipp>
#include <mortise/data/impl/operators.ipp>
#include <mortise/data/impl/overlaps.ipp>
#include <mortise/data/impl/pins.ipp>
#include <mortise/data/impl/pointer_slots.ipp>
#include <mortise/data/impl/pointers.ipp>
#include <mortise/data/impl/print.ipp>
#include <mortise/data/impl/select.ipp>
#include <mortise/data/impl/storage.ipp>
#include <mortise/data/impl/thread_storage.ipp>
