// The layer `base`: errors as values, and the state that Mortise keeps for each thread.
#pragma once

#include <mortise/base/error.h>
#include <mortise/base/result.h>
#include <mortise/base/thread.h>
