#include "test/types/other_file.h"

MORTISE_STRUCT(two_views, third, flag);

const mortise::ctype& two_views_in_other_file() {
  constexpr const mortise::ctype& described = mortise::type_of<two_views>();
  return described;
}
