"""Streams data through zlib and back, a small buffer at a time."""

import ffi

ffi.header("zlib.h")
z = ffi.dlopen("z")
BUFFER_SIZE = 256


def pump(stream: ffi.CData, step: ffi.CData, chunks: list[bytes], last_flush: int) -> list[bytes]:
    made = []
    output = ffi.new("Bytef[]", BUFFER_SIZE)
    for number, chunk in enumerate(chunks, 1):
        stream.next_in = ffi.new("Bytef[]", chunk)  # The field keeps it alive.
        stream.avail_in = len(chunk)
        stream.avail_out = 0
        while stream.avail_out == 0:
            stream.next_out = output
            stream.avail_out = BUFFER_SIZE
            status = step(stream, last_flush if number == len(chunks) else z.Z_NO_FLUSH)
            if status not in (z.Z_OK, z.Z_STREAM_END, z.Z_BUF_ERROR):
                raise ValueError(ffi.string(z.zError(status)).decode())
            made.append(bytes(output[: BUFFER_SIZE - stream.avail_out]))
    return made


# deflateInit() and inflateInit() are macros that add these two arguments.
version = (z.ZLIB_VERSION, ffi.sizeof("z_stream"))
deflater = ffi.gc(ffi.new("z_stream *"), z.deflateEnd)
inflater = ffi.gc(ffi.new("z_stream *"), z.inflateEnd)
ffi.wrap(z.deflateInit_, errcheck="nonzero")(deflater, z.Z_BEST_COMPRESSION, *version)
ffi.wrap(z.inflateInit_, errcheck="nonzero")(inflater, *version)

lines = [f"line {n} is {n * n}\n".encode() for n in range(2000)]
packed = pump(deflater, z.deflate, lines, z.Z_FINISH)
unpacked = pump(inflater, z.inflate, packed, z.Z_NO_FLUSH)
print("same:", b"".join(unpacked) == b"".join(lines))
print("smaller:", deflater.total_out < deflater.total_in)
