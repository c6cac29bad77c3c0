// Register bytecode with Python's values, and the loop that runs it in an interpreter.
#pragma once

#include <mortise/eval/builder.h>
#include <mortise/eval/code.h>
#include <mortise/eval/containers.h>
#include <mortise/eval/dialect.h>
#include <mortise/eval/exceptions.h>
#include <mortise/eval/native.h>
#include <mortise/eval/objects.h>
#include <mortise/eval/opcodes.h>
#include <mortise/eval/operations.h>
#include <mortise/eval/runtime.h>
