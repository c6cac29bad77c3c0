// The ordinary functions of the layer `abi`. A program compiles this file once: through
// <mortise/implementation.h>, or through the layer's link target.
#pragma once

#include <mortise/abi/impl/aarch64_plan.ipp>
#include <mortise/abi/impl/microsoft_plan.ipp>
#include <mortise/abi/impl/plan.ipp>
#include <mortise/abi/impl/probe.ipp>
#include <mortise/abi/impl/x86_64_plan.ipp>
