// Interpreters and thread states, for any virtual machine. They need neither the FFI nor libffi.
#pragma once

#include <mortise/state/codecs.h>
#include <mortise/state/fiber.h>
#include <mortise/state/frame.h>
#include <mortise/state/host_values.h>
#include <mortise/state/interpreter.h>
#include <mortise/state/module_definition.h>
#include <mortise/state/name_table.h>
#include <mortise/state/scopes.h>
#include <mortise/state/thread_state.h>
