// libFuzzer's way in. The build says which function is TARGET.
#include <cstddef>
#include <cstdint>

#include "test/fuzz/targets.h"

#ifdef TARGET
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  TARGET({reinterpret_cast<const char*>(bytes), size});
  return 0;
}
#endif
