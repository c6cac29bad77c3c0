-- What the module shares with LuaJIT's FFI. Both run this, and must print the same.
local ffi = require(jit and "ffi" or "mortise")
ffi.cdef [[
  enum color { RED, GREEN = 5 };
  struct point { int x, y; };
  struct shape { char tag; struct point corners[2]; unsigned low : 3, high : 9; bool shown;
                 union { double real; int whole; }; struct shape *next; int (*scale)(int); };
  struct packet { short size; int items[?]; };
  typedef struct { int quot, rem; } div_t;
  div_t div(int, int);
  int abs(int);
  double ldexp(double, int);
  char *strchr(const char *, int);
  long strtol(const char *, char **, int);
  int snprintf(char *, size_t, const char *, ...);
  void *malloc(size_t);
  void free(void *);
  void qsort(void *, size_t, size_t, int (*)(const int *, const int *));
  unsigned long crc32(unsigned long, const unsigned char *, unsigned);
  int not_in_libc(void);
  extern int opterr;
  static const int ANSWER = 42;
]]
local C = ffi.C
local function fails(action) return not pcall(action) end
local function items(array, count)
  local all = {}
  for i = 1, count do all[i] = array[i - 1] end
  return table.concat(all, " ")
end

print(C.ANSWER, C.GREEN, C.abs(-3), C.ldexp(1.25, 1), C.div(17, 5).rem, select("#", C.free(nil)))
print(ffi.string(C.strchr("key=value", 61)), C.strchr("a", 98) == nil, tonumber(ffi.load("z").crc32(0, "a\0b", 3)))
print(fails(function() return C.not_in_libc end), fails(function() return C.undeclared end))
print(fails(function() C.abs() end), fails(function() C.abs({}) end), fails(function() C.abs = 1 end))
C.opterr = 7
ffi.errno(0)
C.strtol(("9"):rep(30), nil, 10)
print(C.opterr, ffi.errno(1), ffi.errno())
ffi.load("z", true)
print(tonumber(C.crc32(0, "x", 1)))

local s = ffi.new("struct shape", {tag = 65, corners = {{1, 2}, {y = 4}}, whole = -1})
s.high, s.shown, s.next = 300, true, s
s.corners[1].x = s.corners[0].y + 1
print(s.tag, s.next.next.corners[1].x, s.low, s.high, s.shown, s.whole, s.next == ffi.cast("void *", s))
s.corners[0] = s.corners[1]
print(s.next[0].corners[0].y, fails(function() return s.absent end))
print(ffi.sizeof(s), ffi.alignof("struct shape"), ffi.sizeof("int[?]", 3), ffi.sizeof("void"), ffi.sizeof(s.next))
print(ffi.offsetof("struct shape", "next"), ffi.offsetof("struct shape", "high"))
local point = ffi.typeof("struct point")
print(point, point(3, 4).y, point(3).y, point({y = 2}).y, point(point(5, 6)).x, ffi.typeof(point()) == point)

print(items(ffi.new("int[3]"), 3), items(ffi.new("int[3]", 7), 3), items(ffi.new("int[3]", {7}), 3))
print(items(ffi.new("int[3]", 1, 2), 3), items(ffi.new("int[3]", {[0] = 4, 5}), 3), items(ffi.new("int[?]", 2, 9), 2))
print(fails(function() ffi.new("int[1]", 1, 2) end), ffi.new("struct packet", 2, {2, {10, 20}}).items[1])
local numbers = ffi.new("int[4]", {3, 1, 4, 2})
local middle = numbers + 2
print(middle[-1], (middle - 1)[0], (1 + numbers)[0], tonumber(middle - numbers), numbers < middle, middle <= numbers)
print(tonumber(ffi.cast("uint8_t", 300)), tonumber(ffi.cast("int", -2.9)), tonumber(ffi.cast("intptr_t", ffi.cast("short *", 8) + 1)))
local function largest() return ffi.cast("uint64_t", ffi.cast("int64_t", -1)) end
print(largest(), largest() == largest(), ffi.new("double _Complex", 1.5, 2.5).im)

local text = ffi.new("char[16]", "hello")
ffi.copy(text + 1, "EL", 2)
ffi.fill(text + 4, 2, 33)
text[6] = 0  -- LuaJIT does not clear the rest of the array.
print(ffi.string(text), ffi.string(text, 2), text[0], #ffi.string(text, 16))
ffi.copy(text, "hi")
local line = ffi.new("char[?]", 32)
C.snprintf(line, 32, "%d %s %.1f", ffi.new("int", -5), text, 2.5)
print(ffi.string(line))

C.qsort(numbers, 4, 4, function(a, b) return b[0] - a[0] end)
s.scale = function(n) return 3 * n end
local callback = ffi.cast("int (*)(int)", function(n) return n + 1 end)
print(items(numbers, 4), s.scale(2), callback(1), ffi.cast("int (*)(int)", C.abs)(-8))
callback:set(function(n) return n - 1 end)
print(callback(1))
callback:free()
local thrown = {}
s.scale = function() error(thrown) end
print(select(2, pcall(s.scale, 1)) == thrown)
print(coroutine.wrap(function()
  C.qsort(numbers, 4, 4, function(a, b) return a[0] - b[0] end)
  return items(numbers, 4)
end)())

local somewhere = ffi.cast("void *", 4096)
print(ffi.new("void *[3]", somewhere)[2] == somewhere, ffi.new("void *[2]", somewhere, nil)[1] == nil)
print(items(ffi.new("int[5]", 5), 5), ffi.new("int (*[2])(int)", C.abs, nil)[0](-3))

ffi.cdef [[
  typedef struct { double x, y; static const int DIMENSIONS = 2; enum { ORIGIN = 7 }; } vector;
  typedef struct { int id; } resource;
  struct paint { enum color color; };
  double cabs(complex double);
  complex conj(complex);
  int fileno(void *);
]]
local vector
vector = ffi.metatype("vector", {
  __add = function(a, b) return vector(a.x + b.x, a.y + b.y) end,
  __mul = function(a, b) return type(a) == "number" and vector(a * b.x, a * b.y) or b * a end,
  __unm = function(a) return -1 * a end,
  __eq = function(a, b) return a.x == b.x end,
  __lt = function(a, b) return a.x < b.x end,
  __len = function(a) return math.floor(math.sqrt(a.x * a.x + a.y * a.y)) end,
  __call = function(a, scale) return a.x * scale end,
  __concat = function(a, b) return tostring(a) .. "|" .. tostring(b) end,
  __tostring = function(a) return ("<%g %g>"):format(a.x, a.y) end,
  __index = {area = function(a) return ("%g"):format(a.x * a.y) end, is_flat = false},
})
local v = vector(1.5, 2) * 2
print(v + v, -v, #v, v:area(), v.is_flat, v == vector(3, 0), v < v + v, v(0.5), "v" .. v, ffi.new("vector[1]", {v})[0]:area())
print(vector.DIMENSIONS, v.ORIGIN, ffi.cast("vector *", v):area(), fails(function() return v.absent end))
print(fails(function() ffi.metatype("vector", {}) end), fails(function() return point() + 1 end))
local extras = {}
local resource = ffi.metatype("resource", {
  __new = function(type, id) return ffi.new(type, id * 10) end,
  __gc = function(self) print("closed", self.id) end,
  __index = function(_, key) return extras[key] end,
  __newindex = function(self, key, item) extras[key] = item + self.id end,
})
local function use_resource()
  local made = resource(4)
  made.other = 2
  print(made.id, made.other, made.absent)
end
use_resource()
collectgarbage()

print(ffi.istype(vector, v), ffi.istype("vector", ffi.cast("const vector *", v)), ffi.istype(point, v), ffi.istype("int", 1))
print(ffi.istype("const int *", middle), ffi.istype("char *", middle), ffi.istype("uint64_t", largest()))
print(ffi.os, ffi.arch, ffi.abi("64bit"), ffi.abi("32bit"), ffi.abi("le"), ffi.abi("win"))
print(largest() - 1, largest() * 3, tonumber(largest() / 7 % 1000), tonumber(largest() % 10), tonumber(largest() + 2), largest() ^ 3)
print(tonumber(largest() / (largest() - 5)), tonumber(-largest()), largest() - 1 < largest(), 5 - (largest() - 9) == ffi.cast("uint64_t", 15))
print(tonumber(ffi.new("struct paint", "GREEN").color), tonumber(ffi.cast("enum color", "GREEN")), fails(function() ffi.new("struct paint", "PINK") end))
local m = ffi.load("m")
print(m.cabs(ffi.new("complex", 1.5, 2)), m.conj(ffi.new("complex", 0.5, 1.5)).im, ffi.sizeof("complex float"))
local pair_of = ffi.typeof("struct { $ $[$]; $ *next; }", ffi.typeof("short"), "items", 3, point)
ffi.cdef("typedef $ row[$];", ffi.typeof(middle), 2)
print(ffi.sizeof(pair_of), pair_of({{1, 2, 3}}).items[2], ffi.sizeof("row"), ffi.typeof("$ *", point))
C.free(C.malloc(2^20))
print(ffi.cast("int *", 2^12) == ffi.cast("int *", 4096), numbers[2^0], ffi.cast("int (*)()", function() return 6 end)(), C.fileno(io.stderr))
local step_type = ffi.typeof("int (*)(int)")
local function step(n) return n + 1 end
local first, second = step_type(step), step_type(step)
first:free()
print(second(1))

local function own(label)
  return ffi.gc(C.malloc(1), function(pointer) print("released", label) C.free(pointer) end)
end
local function drop()
  own("first")
  C.free(ffi.gc(own("cancelled"), nil))
end
drop()
collectgarbage()
print("end")
