-- Inline functions and macros. The argument is the library of whole.h.
local ffi = require "mortise"
ffi.header("test/headers/whole.h", "zlib.h", "lua5.4/lua.h", "lua5.4/lauxlib.h")
local whole, z, lua = ffi.load(...), ffi.load("z"), ffi.load("lua5.4")

local ring = ffi.new("struct ring", 2, 9)
assert(whole.RING_PUSH(ring) == nil and whole.ring_used(ring) == 8)
ring.last_mark = 3
assert(ring.marks[1].high == 3 and ring.last_mark == 3 and ffi.offsetof(ring, "last_mark") == 30)
assert(whole.SQUARE(3) == 9 and whole.SQUARE(0.5) == 0.25 and ffi.string(whole.SKIP("ab")) == "b")
for total = 1, 2 do
  whole.ring_total = total
  assert(whole.TOTAL_NOW == total)
end
assert(ffi.new("options", whole.OPTIONS_INIT).retries == 7)
assert(ffi.new("options", whole.DEFAULT_OPTIONS).retries == 5 and ffi.new("options", whole.PATIENT).retries == 99)
assert(ffi.new("int[3]", whole.THREE_NUMBERS)[2] == 6)
assert(not pcall(ffi.C.memchr, whole.SQUARE, 0, 0))

local stream = ffi.new("z_stream")
assert(z.deflateInit(stream, 6) == z.Z_OK and z.deflateEnd(stream) == z.Z_OK)

local inner = lua.luaL_newstate()
assert(lua.luaL_loadstring(inner, "return 6 * 7") == 0 and lua.lua_pcall(inner, 0, 1, 0) == 0)
assert(lua.lua_tointeger(inner, -1) == 42)
lua.lua_close(inner)
print "end"
