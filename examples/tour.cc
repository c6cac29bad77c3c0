// Compresses and restores a file with the system's zlib, which is not linked.
#include <mortise/mortise.h>
#include <zlib.h>

#include <fstream>
#include <iostream>
#include <iterator>
#include <vector>

MORTISE_STRUCT(z_stream, next_in, avail_in, total_in, next_out, avail_out, total_out, msg, state,
               zalloc, zfree, opaque, data_type, adler, reserved);

using bytes = std::vector<Bytef>;
using mortise::type_of;

// Runs `verb` ("deflate" or "inflate") over all of `input`. A failed value() throws.
template <class Init>
static bytes pump(const mortise::library& z, const std::string& verb, bytes input, std::size_t room,
                  auto... level) {
  const auto init = z.function(verb + "Init_", type_of<Init>()).value();
  const auto run = z.function(verb, type_of<int(z_stream*, int)>()).value();
  const auto end = z.function(verb + "End", type_of<int(z_stream*)>()).value();
  bytes output(room);
  const mortise::value buffers =
      mortise::value::named({{"next_in", input.data()},
                             {"avail_in", input.size()},  // Too large for uInt? An error.
                             {"next_out", output.data()},
                             {"avail_out", output.size()}});
  const auto stream = mortise::cdata::make(type_of<z_stream>(), buffers).value();

  init(stream, level..., ZLIB_VERSION, sizeof(z_stream)).value();
  const int status = run(stream, Z_FINISH).value().as<int>().value();
  output.resize(stream.get("total_out").value().as<std::size_t>().value());
  end(stream).value();
  if (status != Z_STREAM_END) throw std::runtime_error{verb + " failed"};
  return output;
}

int main(int argc, char** argv) try {
  for (const mortise::field_info& field : type_of<z_stream>().fields()) {
    std::cout << field.offset() << '\t' << field.type->declaration(field.name) << '\n';
  }
  std::cout << type_of<z_stream>().size() << "\tbytes in z_stream\n\n";

  const char* path = argc > 1 ? argv[1] : argv[0];
  std::ifstream file{path, std::ios::binary};
  if (!file) throw std::runtime_error{std::string{"cannot read "} + path};
  const bytes original(std::istreambuf_iterator<char>{file}, {});

  const auto z = mortise::library::open("z").value();
  const bytes packed =
      pump<decltype(deflateInit_)>(z, "deflate", original, 2 * original.size() + 64, 9);
  const bytes restored = pump<decltype(inflateInit_)>(z, "inflate", packed, original.size() + 1);
  std::cout << original.size() << " bytes, " << packed.size() << " compressed, " << restored.size()
            << " restored by " << z.path() << '\n';
  return restored == original ? 0 : 1;
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
