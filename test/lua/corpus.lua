-- Checks one corpus of test/abi/corpus.py, and prints its counts.
local ffi = require "mortise"
local folder = ...
local expected = dofile(folder .. "/expected.lua")
ffi.header(folder .. "/corpus.h")
ffi.cdef "unsigned long long corpus_last_hash(void);"
local lib = ffi.load(folder .. "/libcorpus.so")

local disputed = {}
for _, each in ipairs(expected.types) do disputed[each.name] = each.disputed end

local function type_name_of_one(type_name) return "__typeof__(" .. type_name .. ")[1]" end

local function wide(digits, type_name)
  local halves = ffi.new("int64_t[2]", tonumber(digits:sub(17), 16), tonumber(digits:sub(1, 16), 16))
  return ffi.cast(type_name .. " *", halves)[0]
end

local function forms_of(given)
  local number = type(given) == "string" and wide(given, "unsigned __int128") or given
  local forms = {number}
  if type(given) == "string" then forms[2] = wide(given, "__int128") end
  if math.type(given) ~= "float" and number ~= 0 then forms[#forms + 1] = ffi.cast("void *", number) end
  return forms
end

-- The corpus has no types for its leaves, so each form is tried in turn.
local function value_for(type_name, given, forms)
  local root = {}
  local function fill(parent, key, part)
    if type(part) == "table" then
      parent[key] = {}
      for index, item in ipairs(part) do fill(parent[key], index, item) end
      return
    end
    for _, form in ipairs((forms or forms_of)(part)) do
      parent[key] = form
      if pcall(ffi.new, type_name_of_one(type_name), root) then return end
    end
    error("no form of " .. part .. " fits " .. type_name)
  end
  fill(root, 1, given)
  return root[1]
end

local function with_all_bits(given)
  if math.type(given) == "float" then return {(string.unpack("d", ("\xff"):rep(8)))} end
  local ones = ("f"):rep(32)
  local forms = {-1, wide(ones, "unsigned __int128"), ffi.cast("void *", -1)}
  for bits = 127, 65, -1 do
    forms[#forms + 1] = wide(("%016x"):format((1 << bits - 64) - 1) .. ones:sub(17), "unsigned __int128")
  end
  forms[#forms + 1] = ffi.cast("uint64_t", -1)
  for bits = 63, 1, -1 do forms[#forms + 1] = (1 << bits) - 1 end
  return forms
end

local function bytes_of(type_name, value)
  local object = ffi.new(type_name_of_one(type_name), {value})
  return ffi.string(object, ffi.sizeof(object))
end

-- Padding is unspecified, so only the bits that an initialiser can set are compared.
local masks = {}
local function same(type_name, found, given)
  masks[type_name] = masks[type_name] or bytes_of(type_name, value_for(type_name, given, with_all_bits))
  local a, b = bytes_of(type_name, found), bytes_of(type_name, value_for(type_name, given))
  for at = 1, #a do
    if (a:byte(at) ~ b:byte(at)) & masks[type_name]:byte(at) ~= 0 then return false end
  end
  return true
end

local function is_disputed(each)
  for _, name in ipairs(each.params) do
    if disputed[name] then return true end
  end
  return disputed[each.returns]
end

local layouts, calls, callbacks, refused = 0, 0, 0, 0
for _, each in ipairs(expected.types) do
  assert(ffi.sizeof(each.name) == each.size and ffi.alignof(each.name) == each.align, each.decl)
  for _, field in ipairs(each.fields) do
    if not field.path:find("[.[]") then
      local offset, bit, width = ffi.offsetof(each.name, field.path)
      assert(8 * offset + (bit or 0) == field.bit_offset and (width or field.bit_width) == field.bit_width, each.decl)
    end
  end
  layouts = layouts + 1
end

for _, each in ipairs(expected.functions) do
  local arguments = {}
  for index, name in ipairs(each.params) do
    arguments[index] = value_for(name, each.args[index])
    -- After `...` a value must have its own type.
    if each.decl:find("...", 1, true) then arguments[index] = ffi.new(name, arguments[index]) end
  end
  local ok, returned = pcall(function() return lib[each.name](table.unpack(arguments, 1, #each.params)) end)
  if ok then
    assert(not is_disputed(each), each.decl)
    assert(same("unsigned long long", lib.corpus_last_hash(), each.hash), each.decl)
    assert(same(each.returns, returned, each.result), each.decl)
    calls = calls + 1
  else
    assert(is_disputed(each), returned)
    refused = refused + 1
  end
end

for _, each in ipairs(expected.callbacks) do
  if is_disputed(each) then
    refused = refused + 1
  else
    local returned = lib[each.name](function(...)
      for index, name in ipairs(each.params) do assert(same(name, (select(index, ...)), each.args[index]), each.decl) end
      return value_for(each.returns, each.callback_returns)
    end)
    assert(same("unsigned long long", returned, each.result), each.decl)
    callbacks = callbacks + 1
  end
end
print(layouts, calls, callbacks, refused)
