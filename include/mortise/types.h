// Describing C types. Types that are described at compile time need only the headers. The run-time
// builder, declarations_of(), compatible() and diff() need the compiled library.
#pragma once

#include <mortise/types/builder.h>
#include <mortise/types/compare.h>
#include <mortise/types/completeness.h>
#include <mortise/types/constant.h>
#include <mortise/types/ctype.h>
#include <mortise/types/declaration_table.h>
#include <mortise/types/describe.h>
#include <mortise/types/describe_enum.h>
#include <mortise/types/endian.h>
#include <mortise/types/enum_names.h>
#include <mortise/types/fields.h>
#include <mortise/types/from_bytes.h>
#include <mortise/types/layout.h>
#include <mortise/types/record.h>
#include <mortise/types/scalars.h>
#include <mortise/types/target.h>
#include <mortise/types/to_string.h>
#include <mortise/types/type_of.h>
#include <mortise/types/type_ref.h>
