// The part of the module that is written in Lua: LuaJIT's names, libraries and metamethods.
#pragma once

inline constexpr char prelude_name[] = "=mortise";
inline constexpr char prelude[] = R"lua(
local meta, core = ...
local ffi = {os = core.os(), arch = core.arch()}
for name in ("abi alignof cast cdef copy errno fill header istype sizeof string typeof unpinned"):gmatch "%a+" do
  ffi[name] = core[name]
end
function ffi.offsetof(type, name)
  local offset, width = core.offsetof(type, name), core.bit_width(type, name)
  if width then return offset, core.bit_offset(type, name), width else return offset end
end

-- `__gc` would come too soon, since another finaliser may still use the userdata, or revive it. So a
-- boxed userdata is a weak key, and a sentinel's finaliser sweeps the boxes after each collection.
local boxed, sentinel = setmetatable({}, {__mode = "kv"}), {}
function meta.watch_box(object)
  boxed[1], boxed[object] = boxed[1] or setmetatable({}, sentinel), boxed[object] or true
  return object
end
function sentinel.__gc() core.sweep(meta.watch_box(boxed)) end
function ffi.gc(object, finaliser)
  if object == nil then return nil end
  if boxed[object] == "finalised" then boxed[core.replace(object, nil, true)] = true end
  if finaliser then boxed[core.replace(object, core.gc(object, finaliser))] = "finalised" end
  return object
end

local libraries = {}
function ffi.load(name, global)
  local opened = core.load(name, global)
  local key, found = core.tostring(opened), {}
  local function find(_, symbol)
    if core.is_variable(symbol) then return core.symbol(opened, symbol) end
    return rawset(found, symbol, core.symbol(opened, symbol))[symbol]
  end
  libraries[key] = libraries[key] or setmetatable({}, {__index = setmetatable(found, {__index = find}),
    __newindex = function(_, symbol, item) core.set_symbol(opened, symbol, item) end})
  return libraries[key]
end
ffi.C = ffi.load()

local metatypes, new, call, has_constructors = {}, core.new, core.call, false
local function method(object, event) return (metatypes[core.record_id(object)] or ffi)[event] end
local function constructed(made)
  local finaliser = not core.is_pointer(made) and method(made, "__gc")
  return finaliser and ffi.gc(made, finaliser) or made
end
function ffi.new(...) if has_constructors then return constructed(new(...)) end return new(...) end
local function call_or_construct(callee, ...)
  if not core.is_type(callee) then return (method(callee, "__call") or call)(callee, ...) end
  return (not core.is_pointer(callee) and method(callee, "__new") or ffi.new)(callee, ...)
end
function ffi.metatype(name, methods)
  local type = ffi.typeof(name)
  local id = core.record_id(type) or error("metatype needs a struct or a union", 2)
  metatypes[id] = not metatypes[id] and methods or error("cannot change a protected metatable", 2)
  if methods.__new or methods.__gc or methods.__call then has_constructors, meta.__call = true, call_or_construct end
  return type
end

local of_callbacks = {set = core.set_callback,
  free = function(callback) core.replace(callback, core.free_callback(callback)) end,
  leave_c_on_failure = function(callback) return core.leave_c_on_failure(callback) or callback end}
function meta.get_missing(object, key)
  local index = method(object, "__index") or not core.record_id(object) and of_callbacks or {}
  local found = type(index) ~= "function" and index[key] or core.member(object, key)
  if found == nil and type(index) == "function" then return (index(object, key)) end
  if found == nil and index[key] ~= false then return core.get(object, key) end
  return found or false
end
function meta.set_missing(object, key, item)
  local store = method(object, "__newindex") or core.set
  if type(store) == "function" then store(object, key, item) else store[key] = item end
end
meta.__index, meta.__newindex, meta.__call, meta.__metatable = core.index, core.newindex, call, "ffi"

-- Only an unsigned number can be too large for Lua, so arithmetic on a box is that of uint64_t.
local on_pointers = {__add = core.add, __sub = core.subtract}
for event in ("__add __sub __mul __div __idiv __mod __pow __unm __band __bor __bxor __bnot __shl __shr"):gmatch "%S+" do
  meta[event] = function(a, b)
    if event == "__add" and type(a) == "number" and core.is_pointer(b) then a, b = b, a end
    local own = on_pointers[event] and core.is_pointer(a) and (type(b) == "number" or core.is_pointer(b))
      and on_pointers[event] or method(a, event) or method(b, event)
    if own then return own(a, b) else return core.unsigned(event, a, b) end
  end
end
for event, least in pairs {__eq = 0, __lt = -1, __le = -1} do
  meta[event] = function(a, b)
    local order = core.compare(a, b)
    local own = not (order and core.is_pointer(a)) and not core.is_type(a) and (method(a, event) or method(b, event))
    if own then return own(a, b) elseif not order and event ~= "__eq" then error("these have no order", 2) end
    return order == least or order == 0 and event ~= "__lt"
  end
end
function meta.__tostring(object) return (not core.is_type(object) and method(object, "__tostring") or core.tostring)(object) end
for event in ("__len __concat __pairs __close"):gmatch "%S+" do
  meta[event] = function(a, ...)
    return (method(a, event) or method(... or a, event) or error(tostring(a) .. " has no " .. event, 2))(a, ...)
  end
end
return ffi
)lua";
