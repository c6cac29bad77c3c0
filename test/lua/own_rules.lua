-- Where the module is stricter or safer than LuaJIT's FFI.
local ffi = require "mortise"
ffi.header("stdlib.h", "string.h", "pthread.h", "fcntl.h")
ffi.cdef "struct node { struct node *next; const char *name; void *data; };"
local C = ffi.C

local function refuses(words, action, ...)
  local ok, message = pcall(action, ...)
  assert(not ok and tostring(message):find(words, 1, true), message)
end
local function collect()
  for _ = 1, 6 do collectgarbage() end
end

assert(math.type(C.O_RDWR) == "integer" and C.getenv("NO SUCH VARIABLE") == nil)
refuses("argument 1: 2147483648 does not fit", C.abs, 1 << 31)
refuses("real", C.abs, 2.0)
refuses("NUL", C.strlen, "a\0b")
refuses("read-only", C.strcpy, "fixed", "x")
refuses("at most 1024", C.open, table.unpack(setmetatable({}, {__index = function() return 0 end}), 1, 5000))
refuses("own_rules.lua", function() return ffi.new("int[2]")[2] end)
refuses("outside", function() return (ffi.new("int[2]") + 1)[1] end)
refuses("does not reach", ffi.fill, ffi.new("char[2]"), 3)
refuses("does not reach", ffi.copy, ffi.new("char[2]"), "ab")
refuses("no field 'nmae'", ffi.new, "struct node", {nmae = "x"})
refuses("neither a list", ffi.new, "struct node", {nil, "x", data = 1 == 1})
refuses("unpinned", function() ffi.cast("struct node *", ffi.cast("intptr_t", ffi.new("struct node"))).data = ffi.new("int[1]") end)
local loop = {}
loop[1] = loop
refuses("takes", ffi.new, "int[1][1]", loop)
assert(ffi.string(ffi.new("struct node", {nil, "after a null"}).name) == "after a null")

-- What is stored lives as long as its holder, and no longer.
local freed = 0
local function counted() return ffi.gc(C.malloc(1), function(pointer) freed = freed + 1 C.free(pointer) end) end
local holder = ffi.new("struct node", {name = ("pin"):rep(20), data = counted()})
collect()
assert(freed == 0 and ffi.string(holder.name) == ("pin"):rep(20))
holder.data = nil
collect()
assert(freed == 1)
holder.data = ffi.gc(ffi.new("struct node"), function() freed = -1 end)
collect()
assert(freed == 1)
holder.data = nil
collect()
assert(freed == -1)
freed = 1
for _ = 1, 100 do
  local a, b = ffi.new("struct node"), ffi.new("struct node", {data = counted()})
  a.next, b.next = b, a
end
collect()
assert(freed == 101)

-- A finaliser of Lua's may use data that is newer than its own object.
local seen
local function wrap()
  local wrapper = setmetatable({}, {__gc = function(self) seen = self.numbers[0] end})
  wrapper.numbers = ffi.new("int[1]", 7)
end
wrap()
collect()
assert(seen == 7)

-- Lua's collector hears of large data.
local alive, most = 0, 0
for _ = 1, 300 do
  alive = alive + 1
  most = math.max(most, alive)
  ffi.gc(ffi.new("char[?]", 1 << 20), function() alive = alive - 1 end)
end
assert(most < 100, most)

-- A freed callback lets its function go, and a failure comes out of the call.
local functions = setmetatable({}, {__mode = "k"})
local function use_once()
  local count = 0
  local function step() count = count + 1 end
  functions[step] = true
  local callback = ffi.cast("void (*)(void)", step)
  callback()
  callback:free()
  refuses("freed", function() callback() end)
end
use_once()
collect()
assert(next(functions) == nil)
refuses("a callback's result", ffi.cast("int (*)(void)", function() return "text" end))
refuses("yield", coroutine.wrap(function() ffi.cast("void (*)(void)", coroutine.yield)() end))
local again
again = ffi.cast("void (*)(void)", function() again() end)
refuses("stack", again)

-- C's threads are refused, also while Lua is busy.
local ran = false
local threads, returned = ffi.new("pthread_t[8]"), ffi.new("void *[1]")
local function work() ran = true return ffi.cast("void *", 1) end
for i = 0, 7 do
  assert(C.pthread_create(threads + i, nil, work, nil) == 0)
  collectgarbage()
end
for i = 0, 7 do
  assert(C.pthread_join(threads[i], returned) == 0 and returned[0] == nil and not ran)
end

-- Closing runs the finalisers that only pins still hold back.
holder.next = holder
holder.data = ffi.gc(C.strdup("pinned"), function(pointer) print("closed", ffi.string(pointer)) C.free(pointer) end)
_G.holder = holder
print("end")
