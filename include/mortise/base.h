// Errors as values, and what Mortise keeps for each thread.
#pragma once

#include <mortise/base/error.h>
#include <mortise/base/result.h>
#include <mortise/base/thread.h>
