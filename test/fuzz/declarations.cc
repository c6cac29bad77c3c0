// Parses C for every target, and then uses whatever it declared.
#include <mortise/call.h>
#include <mortise/cdecl.h>

#include "test/fuzz/targets.h"

using namespace mortise;

namespace {

constexpr std::size_t largest_made = 4096;

void check_layout(const ctype& type) {
  must_hold(type.alignment() != 0 && (type.alignment() & (type.alignment() - 1)) == 0,
            "an alignment is a power of two");
  for (const field_info& each : type.members()) {
    must_hold(each.bit_offset / 8 + each.bit_width / 8 <= type.size(),
              "a member lies inside its struct");
  }
}

void use(const declaration& declared) {
  if (declared.type == nullptr) return;
  const ctype& type = *declared.type;
  must_hold(!type.declaration(declared.name).empty(), "a type can be spelled");
  if (type.is_record() && type.is_complete()) check_layout(type);
  if (type.is_complete() && type.size() <= largest_made) {
    if (const result<cdata> made = cdata::make(type)) (void)made->to_string();
  }
  if (type.kind() != type_kind::function) return;
  for (const backend wanted : {backend::automatic, backend::libffi}) {
    char never_called = 0;
    if (const auto bound = function::from_address(&never_called, type, declared.name, wanted))
      (void)bound->explain();
  }
}

}  // namespace

bool fuzz_declarations(std::string_view input) {
  bool is_accepted = false;
  for (const target machine : {target::x86_64_linux_gnu, target::aarch64_linux_gnu,
                               target::i686_linux_gnu, target::x86_64_windows_msvc}) {
    declarations known{machine};
    known.add("struct early; typedef struct early early;").value();
    const std::size_t before = known.all().size();
    if (known.add(input)) {
      is_accepted = true;
      for (const declaration* each : known.all()) use(*each);
    } else {
      must_hold(known.all().size() == before && !known.type("early")->is_complete(),
                "a failure adds nothing");
    }
    const std::string_view last_line = input.substr(input.rfind('\n') + 1);
    (void)known.evaluate(last_line);
    (void)known.type(last_line);
  }
  return is_accepted;
}
