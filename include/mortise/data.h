// C data in memory: owning it, viewing it, and reading and writing it with a host's values.
#pragma once

#include <mortise/data/cdata.h>
#include <mortise/data/cpointer.h>
#include <mortise/data/field_handle.h>
#include <mortise/data/fielddesc.h>
#include <mortise/data/operators.h>
