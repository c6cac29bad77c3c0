// The layer `value`: the values of the program that calls C, the `host` concept, and the built-in
// host.
#pragma once

#include <mortise/value/builtin_host.h>
#include <mortise/value/cycle_collector.h>
#include <mortise/value/datum.h>
#include <mortise/value/host.h>
#include <mortise/value/jumps.h>
#include <mortise/value/object.h>
#include <mortise/value/order.h>
#include <mortise/value/presentation.h>
#include <mortise/value/tracing.h>
#include <mortise/value/value.h>
