"""Compresses with a zlib stream. deflateInit is a macro."""

import ffi

ffi.header("zlib.h")
z = ffi.dlopen("z")

original = b"mortise and tenon " * 100
stream = ffi.new("z_stream *")
assert z.deflateInit(stream, z.Z_BEST_COMPRESSION) == z.Z_OK
packed = ffi.new("Bytef[]", z.deflateBound(stream, len(original)))
stream.next_in, stream.avail_in = ffi.new("Bytef[]", original), len(original)
stream.next_out, stream.avail_out = packed, len(packed)
assert z.deflate(stream, z.Z_FINISH) == z.Z_STREAM_END
packed_size = stream.total_out
z.deflateEnd(stream)

restored = ffi.new("Bytef[]", len(original))
assert z.uncompress(restored, ffi.new("uLongf *", len(restored)), packed, packed_size) == z.Z_OK
print(packed_size < len(original), ffi.buffer(restored) == original)
