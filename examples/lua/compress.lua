-- Compresses text with zlib, and streams it back a small buffer at a time.
local ffi = require "mortise"
ffi.header("zlib.h")
local z = ffi.load("z")

local text = ("mortise and tenon "):rep(1000)
local size = ffi.new("uLongf[1]", z.compressBound(#text))
local packed = ffi.new("Bytef[?]", size[0])
assert(z.compress2(packed, size, text, #text, z.Z_BEST_COMPRESSION) == z.Z_OK)

local stream = ffi.gc(ffi.new("z_stream", {next_in = packed, avail_in = size[0]}), z.inflateEnd)
assert(z.inflateInit_(stream, z.ZLIB_VERSION, ffi.sizeof(stream)) == z.Z_OK)
local parts, buffer = {}, ffi.new("Bytef[256]")
repeat
  stream.next_out, stream.avail_out = buffer, ffi.sizeof(buffer)
  local status = z.inflate(stream, z.Z_NO_FLUSH)
  assert(status == z.Z_OK or status == z.Z_STREAM_END)
  parts[#parts + 1] = ffi.string(buffer, ffi.sizeof(buffer) - stream.avail_out)
until status == z.Z_STREAM_END
print(table.concat(parts) == text, size[0] < #text)
