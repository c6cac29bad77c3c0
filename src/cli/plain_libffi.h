// A function's description for libffi's own ffi_call, as a program without Mortise would write it.
#pragma once

#include <ffi.h>
#include <mortise/mortise.h>

#include <deque>
#include <vector>

namespace MORTISE_NAMESPACE::cli {

class plain_libffi {
 public:
  // `signature` and `declared` are as for build_call_loop(). Throws mortise::exception for a type
  // that libffi cannot describe.
  plain_libffi(const ctype& signature, const ctype& declared);
  plain_libffi(const plain_libffi&) = delete;

  // `result` must have room for at least a word.
  void repeat(void* address, void* result, std::span<void* const> arguments, std::size_t count);

 private:
  struct record {
    ffi_type type{0, 0, FFI_TYPE_STRUCT, nullptr};
    std::vector<ffi_type*> members;
  };

  ffi_type* describe(const ctype& type);

  std::deque<record> records_;
  std::vector<ffi_type*> parameters_;
  ffi_cif interface_{};
};

}  // namespace MORTISE_NAMESPACE::cli
