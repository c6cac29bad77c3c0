// The ordinary functions of the layer `types`. A program compiles this file once: through
// <mortise/implementation.h>, or through the layer's link target.
#pragma once

#include <mortise/types/impl/arena.ipp>
#include <mortise/types/impl/builder.ipp>
#include <mortise/types/impl/bump_memory.ipp>
#include <mortise/types/impl/byte_order.ipp>
#include <mortise/types/impl/compare.ipp>
#include <mortise/types/impl/declaration_table.ipp>
#include <mortise/types/impl/definitions.ipp>
#include <mortise/types/impl/factory.ipp>
#include <mortise/types/impl/matches.ipp>
#include <mortise/types/impl/scalars.ipp>
#include <mortise/types/impl/struct_builder.ipp>
#include <mortise/types/impl/traits_text.ipp>
