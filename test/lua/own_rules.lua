-- Where the module is stricter or safer than LuaJIT's FFI.
local ffi = require "mortise"
ffi.header("stdlib.h", "string.h", "pthread.h", "fcntl.h")
ffi.cdef "struct node { struct node *next; const char *name; void *data; };"
local C = ffi.C

local function refuses(words, action, ...)
  local ok, message = pcall(action, ...)
  assert(not ok and tostring(message):find(words, 1, true), words .. ": " .. tostring(message))
end
local function collect()
  for _ = 1, 6 do collectgarbage() end
end

assert(math.type(C.O_RDWR) == "integer" and C.getenv("NO SUCH VARIABLE") == nil)
refuses("argument 1: 2147483648 does not fit", C.abs, 1 << 31)
refuses("real", C.abs, 2.5)
refuses("does not fit", C.abs, 2.0^31)
assert(C.strlen("a\0b") == 1)
refuses("nonnull", C.strlen, nil)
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
for _ = 1, 100 do
  local a = ffi.gc(ffi.new("struct node"), function(dying) freed = freed + (dying.next == dying and 1 or 0) end)
  a.next = a
end
collect()
assert(freed == 201)

-- C's memory takes what needs no pin.
ffi.cdef "struct hooks { int (*step)(int); int (*other)(int); void *data; };"
local hooks = ffi.cast("struct hooks *", ffi.gc(C.calloc(1, ffi.sizeof("struct hooks")), nil))
local function twice(n) return 2 * n end
hooks.step, hooks.other, hooks.data = twice, C.abs, ffi.gc(counted(), nil)
collect()
assert(hooks.step(4) == 8 and hooks.other(-4) == 4 and freed == 201)
hooks.other = twice
refuses("shared", function() hooks.other:free() end)
C.free(hooks.data)
C.free(hooks)

-- A null after one pointer ends the list.
assert(ffi.new("const char *[2]", {"ls", nil})[1] == nil)
refuses("takes", ffi.new, "int[3]", 5, nil)
refuses("give them all", ffi.new, "const int[2]", 5)
refuses("argument 2", ffi.cast, "int")
refuses("expected a function", ffi.gc, holder, 42)
refuses("a function", function() ffi.cast("void (*)(void)", print):set(nil) end)
assert(ffi.sizeof("int[?]", 1 << 36) == 1 << 38)
package.loaded.mortise = nil
assert(require "mortise" == ffi)

-- A finaliser of Lua's may use data that is newer than its own object.
local seen
local function wrap()
  local wrapper = setmetatable({}, {__gc = function(self) seen = self.numbers[0] end})
  wrapper.numbers = ffi.new("int[1]", 7)
end
wrap()
collect()
assert(seen == 7)

-- It may also revive it, again and again.
local pool = {ffi.new("int[1]")}
local function borrow()
  local loan = setmetatable({count = table.remove(pool)}, {__gc = function(self) pool[1] = self.count end})
  loan.count[0] = loan.count[0] + 1
end
for _ = 1, 4 do
  borrow()
  collect()
end
assert(pool[1][0] == 4)

-- Small garbage does not pile up, in either of Lua's modes.
for _, mode in ipairs {"generational", "incremental"} do
  collectgarbage(mode)
  local int4, peak = ffi.typeof("int[4]"), 0
  for _ = 1, 50000 do
    ffi.new(int4)
    peak = math.max(peak, collectgarbage("count"))
  end
  assert(peak < 2000, peak)
end

-- A finaliser that calls C while arguments are converted does not shut the callback out.
local pair, sorting = ffi.new("int[2]"), 0
for round = 1, 2000 do
  counted()
  C.qsort(pair, 2, 4, function() sorting = round return 0 end)
  assert(sorting == round)
end

-- Lua's collector hears of large data.
local alive, most = 0, 0
for _ = 1, 300 do
  alive = alive + 1
  most = math.max(most, alive)
  ffi.gc(ffi.new("char[?]", 1 << 20), function() alive = alive - 1 end)
end
assert(most < 100, most)
collect()
collectgarbage("stop")
for _ = 1, 10 do
  alive = alive + 1
  ffi.gc(ffi.new("char[?]", 1 << 20), function() alive = alive - 1 end)
end
assert(alive == 10)
collectgarbage("restart")

-- A freed callback lets its function go, and a failure comes out of the call.
local functions = setmetatable({}, {__mode = "k"})
local function use_once()
  local count = 0
  local function step() count = count + 1 end
  functions[step] = true
  local callback = ffi.cast("void (*)(void)", step)
  callback()
  callback:free()
  refuses("null", function() callback() end)
  refuses("freed", callback.free, callback)
end
use_once()
collect()
assert(next(functions) == nil)
refuses("a callback's result", ffi.cast("int (*)(void)", function() return "text" end))
refuses("yield", coroutine.wrap(function() ffi.cast("void (*)(void)", coroutine.yield)() end))
local again
again = ffi.cast("void (*)(void)", function() again() end)
refuses("stack", again)

-- A collection at the limit of nested calls, where Lua can call no finaliser, is not the last.
local function deep() collectgarbage() pcall(deep) end
deep()
freed = 0
for _ = 1, 100 do counted() end
collect()
assert(freed == 100)

-- A hook may raise, or change a table that is being read.
local fields = {name = "first", data = "second"}
debug.sethook(function() for key = 1, 20 do fields["k" .. key] = true fields["k" .. key] = nil end end, "c")
local hooked = ffi.new("struct { const char *name, *data; }", fields)
debug.sethook()
assert(ffi.string(hooked.name) == "first" and ffi.string(hooked.data) == "second")
local new, calls = ffi.new, 0
refuses("interrupted!", function()
  debug.sethook(function() calls = calls + 1 if calls == 3 then error("interrupted!") end end, "c")
  local text = new("char[4096]")
  return text
end)
debug.sethook()

-- Small data lives inside Lua's objects. Its parts and pointers keep it alive, and have its bounds.
ffi.cdef "struct grid { int cells[2][2]; char *end; char text[8]; struct grid *self; };"
local row, text = ffi.new("struct grid", {{{1, 2}, {3, 4}}}).cells[1], ffi.new("char[8]", "abcdef") + 2
local found = C.strchr(ffi.new("char[8]", "abcdef"), 101)
local grid = ffi.new("struct grid", {text = "12 tail"})
C.strtol(grid.text, ffi.cast("char **", ffi.cast("char *", grid) + ffi.offsetof(grid, "end")), 10)
local tail = grid["end"]
grid = nil
for _ = 1, 2000 do ffi.new("char[100]", 7) end
collect()
assert(row[1] == 4 and ffi.string(text) == "cdef" and ffi.string(found) == "ef" and ffi.string(tail) == " tail")
refuses("index 2 is outside", function() return row[2] end)
refuses("outside", function() return found[4] end)
refuses("read-only", function() ffi.new("const struct grid").cells[0][0] = 1 end)
refuses("has no address", C.free, ffi.typeof("int"))
refuses("must be a name", ffi.typeof, "struct { int $; }", "a; int b")
ffi.cdef "enum shade { RED };"
refuses("no enumerator 'PINK'", ffi.new, "enum shade", "PINK")
refuses("is out of range", function() return ffi.cast("__int128 *", ffi.new("int64_t[2]", 0, 1))[0] + 1 end)
assert(ffi.new("int[20]", table.unpack {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15})[14] == 15)

-- A boxed integer has the arithmetic of uint64_t.
local largest = ffi.cast("uint64_t", -1)
assert(largest >> 1 == math.maxinteger and largest << 1 == largest - 1 and largest >> -1 == largest - 1)
assert(largest // 3 == 0x5555555555555555 and largest % 10 == 5 and largest ^ 2 == 1 and largest * largest == 1)
assert(~largest == 0 and largest & 5 == 5 and largest | 1 == largest and largest ~ largest == 0 and largest >> 64 == 0)
refuses("division by zero", function() return largest / 0 end)
refuses("must be an integer", function() return largest + 0.5 end)
local adder = ffi.metatype(ffi.typeof "struct { int x; }", {__call = function(self, y) return self.x, y end})
assert(select(2, adder(3)(4)) == 4 and select("#", C.free(nil)) == 0)
refuses("cannot be called", ffi.new("int[2]"))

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

-- Closing runs the finalisers from the newest, also those that pins hold back, on whole data.
local label = ffi.new("char[8]", "closed")
holder.next = ffi.gc(holder, function() print("holder") end)
holder.data = ffi.gc(C.strdup("pinned"), function(pointer) print(ffi.string(label), ffi.string(pointer)) C.free(pointer) end)
_G.holder = holder
print("end")
