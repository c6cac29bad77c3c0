#pragma once

#include <mortise/data/cdata.h>

template class mortise::basic_cdata<mortise::builtin_host>;
