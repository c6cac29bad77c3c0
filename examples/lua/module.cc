// LuaJIT's FFI for stock Lua 5.4: `local ffi = require "mortise"`. See docs/your-vm.md.
#include <algorithm>

#include "arguments.h"

namespace {

using lua_cdata = mortise::basic_cdata<lua_host>;

result<const ctype&> type_at(machine* vm, int at) {
  const datum inspected = argument(vm, at);
  if (inspected.kind == value_kind::pointer) return *inspected.pointer.type;
  if (inspected.kind == value_kind::data) return *inspected.data->type;
  if (const auto* const own = vm->held_at<mortise::type_ref>(at)) return **own;
  if (inspected.kind != value_kind::bytes) return wrong_argument(vm, at, "a type or a cdata");
  LET(text, text_at(vm, at));
  return vm->declared.type(text);
}

// The module's functions.

result<int> cdef(machine* vm, box& /*module*/) {
  LET(text, text_at(vm, 1));
  return none(vm->declared.add(text, "<cdef>"));
}

result<int> header(machine* vm, box& /*module*/) {
  std::vector<std::string> names;
  for (int at = 1; at == 1 || is_given(vm, at); ++at) {
    LET(name, text_at(vm, at));
    names.push_back(name);
  }
  return none(vm->declared.add_headers(names));
}

// A type that ends in `[?]` takes its length as the second argument.
bool needs_length(const ctype& type) {
  std::size_t offset = 0;
  return mortise::flexible_part(type, offset) != nullptr;
}

// As in LuaJIT, the initialisers may be several arguments, and a single one fills a whole array.
result<int> gather(machine* vm, const ctype& type, int first) {
  lua_State* const lua = vm->lua;
  const int last = lua_gettop(lua);
  const datum inspected = argument(vm, first);
  const bool is_whole =
      inspected.kind == value_kind::list || inspected.kind == value_kind::named ||
      (inspected.kind == value_kind::bytes && type.has_elements() && type.element().size() == 1) ||
      (inspected.kind == value_kind::data &&
       mortise::compatible(inspected.data->type->canonical(), type.canonical()));
  if (first == last && (is_whole || (!type.is_record() && !type.has_elements()))) return first;
  LET(list,
      vm->protect({}, [&](lua_State* inner) { lua_createtable(inner, last - first + 1, 0); }));
  for (int at = first; at <= last; ++at) {
    lua_isnil(lua, at) ? lua_pushlightuserdata(lua, nullptr) : lua_pushvalue(lua, at);
    lua_rawseti(lua, list, at - first + 1);  // There is room, so it cannot raise.
  }
  return list;
}

// Copies the first element, with its pins, over the others.
result<void> repeat_first(const lua_cdata& array) {
  if (array.type().element().is_const() && array.length() > 1)
    return error{errc::read_only, "one item cannot fill a const array; give them all"};
  LET(start, mortise::cast(mortise::type_of<char*>(), mortise::value::of(array.inspect())));
  LET(bytes, start.as<mortise::cpointer>());
  for (std::size_t done = array.type().element().size(); done < array.size(); done *= 2) {
    LET(rest, bytes + static_cast<std::ptrdiff_t>(done));
    const std::size_t size = std::min(done, array.size() - done);
    if (auto copied = mortise::copy_bytes(rest.inspect(), bytes.inspect(), size); !copied)
      return copied;
  }
  return {};
}

result<int> make_new(machine* vm, box& /*module*/) {
  LET(named, type_at(vm, 1));
  const int first =
      needs_length(named) && (named.has_elements() || lua_isinteger(vm->lua, 2) != 0) ? 3 : 2;
  LET(length, first == 3 ? integer_at<std::size_t>(vm, 2) : std::size_t{0});
  const bool is_initialised = lua_gettop(vm->lua) >= first;
  LET(initial, is_initialised ? gather(vm, named, first) : 0);
  LET(type, first == 3 && named.has_elements() ? mortise::array_of(named.element(), length)
                                               : mortise::type_ref{named});
  const bool is_flexible = first == 3 && named.is_record();
  LET(made, is_flexible      ? lua_cdata::make_flexible(*type, length)
            : is_initialised ? lua_cdata::make(*type, initial, vm)
                             : lua_cdata::make(*type));
  if (is_flexible && is_initialised) {
    if (result<void> done = made.assign(initial, vm); !done) return done.error();
  }
  // A table does not fill pointers, since `{p, null}` cannot be told from `{p}`.
  if (type->has_elements() && is_initialised && lua_istable(vm->lua, initial) &&
      (initial != first || (first == 2 && type->element().kind() != type_kind::pointer))) {
    const table_keys keys = keys_of(vm->lua, initial);
    if (auto done = keys.first == keys.last ? repeat_first(made) : result<void>{}; !done)
      return done.error();
  }
  // Lua's collector sees only a small userdata.
  lua_State* const lua = vm->lua;
  if (made.size() >= 1024 && lua_gc(lua, LUA_GCISRUNNING) == 1)
    lua_gc(lua, LUA_GCSTEP, static_cast<int>(std::min<std::size_t>(made.size() >> 10, 1 << 20)));
  vm->lua = lua;  // Finalisers may have run.
  // The rest keep their types, which is how they can follow a `...`.
  const bool is_number =
      type->size() <= 8 && type->kind() <= type_kind::pointer && type->kind() != type_kind::complex;
  return is_number ? one(made.load(vm)) : one(vm, made.inspect());
}

result<int> cast(machine* vm, box& /*module*/) {
  LET(type, type_at(vm, 1));
  if (lua_isnone(vm->lua, 2)) return wrong_argument(vm, 2, "given");
  if (argument(vm, 2).kind != value_kind::other || !lua_isfunction(vm->lua, 2))
    return one(mortise::cast<lua_host>(type, 2, vm));
  LET(made, new_callback(vm, 2, type));
  return one(vm, made);
}

result<int> type_of(machine* vm, box& /*module*/) {
  LET(type, type_at(vm, 1));
  return one(vm->push_box(mortise::type_ref{type}));
}

result<int> size_of(machine* vm, box& /*module*/) {
  if (const datum inspected = argument(vm, 1); inspected.kind == value_kind::data)
    return one(vm, datum::of(inspected.data->size));
  LET(type, type_at(vm, 1));
  if (!needs_length(type) || !is_given(vm, 2))
    return one(vm, type.is_complete() ? datum::of(type.size()) : datum{});
  LET(length, integer_at<std::size_t>(vm, 2));
  std::size_t offset = 0;
  LET(elements, mortise::array_of(mortise::flexible_part(type, offset)->element(), length));
  return one(vm, datum::of(std::max(type.size(), offset + elements->size())));
}

result<int> align_of(machine* vm, box& /*module*/) {
  LET(type, type_at(vm, 1));
  return one(vm, datum::of(type.alignment()));
}

// For a bit-field, also its first bit and its width.
result<int> offset_of(machine* vm, box& /*module*/) {
  LET(type, type_at(vm, 1));
  LET(name, text_at(vm, 2));
  const mortise::field_info* const field = type.field(name);
  if (field == nullptr) return 0;
  const std::size_t unit = field->is_bit_field ? 8 * field->type->size() : 8;
  for (const std::size_t part :
       {field->bit_offset / unit * unit / 8, field->bit_offset % unit, field->bit_width})
    lua_pushinteger(vm->lua, static_cast<lua_Integer>(part));
  if (!field->is_bit_field) lua_pop(vm->lua, 2);
  return field->is_bit_field ? 3 : 1;
}

result<int> string(machine* vm, box& /*module*/) {
  LET(size, is_given(vm, 2) ? integer_at<std::size_t>(vm, 2) : std::size_t{0});
  LET(found, is_given(vm, 2) ? mortise::bytes_at(argument(vm, 1), size)
                             : mortise::string_at(argument(vm, 1)));
  return one(vm, datum::of_string(value_kind::bytes, {reinterpret_cast<const char*>(found.data()),
                                                      found.size(), nullptr, true}));
}

result<int> copy(machine* vm, box& /*module*/) {
  const datum from = argument(vm, 2);
  LET(size, from.kind == value_kind::bytes && !is_given(vm, 3) ? from.string.size + 1
                                                               : integer_at<std::size_t>(vm, 3));
  const result<void> done = mortise::copy_bytes(argument(vm, 1), from, size);
  vm->cycles.watch(argument(vm, 1));
  return none(done);
}

result<int> fill(machine* vm, box& /*module*/) {
  LET(size, integer_at<std::size_t>(vm, 2));
  LET(byte, is_given(vm, 3) ? integer_at<std::uint8_t>(vm, 3) : std::uint8_t{0});
  return none(mortise::fill_bytes(argument(vm, 1), size, byte));
}

result<int> error_number(machine* vm, box& /*module*/) {
  const int before = mortise::saved_errno();
  LET(number, is_given(vm, 1) ? integer_at<int>(vm, 1) : before);
  mortise::set_saved_errno(number);
  return one(vm, datum::of(before));
}

result<int> unpinned(machine* vm, box& /*module*/) {
  if (argument(vm, 1).kind == value_kind::bytes)
    return wrong_argument(vm, 1, "a cdata, such as a copy of the text");
  LET(bare, mortise::value::of(argument(vm, 1)).unpinned());
  return one(vm, bare.inspect());
}

bool is_callable(machine* vm, int at) {
  return lua_isfunction(vm->lua, at) || argument(vm, at).kind == value_kind::pointer;
}

result<int> gc(machine* vm, box& /*module*/) {
  lua_settop(vm->lua, 2);
  box* const own = vm->box_at(1);
  const auto* const held = vm->held_at<mortise::value>(1);
  if (held == nullptr && is_given(vm, 1)) return wrong_argument(vm, 1, "a cdata");
  if (is_given(vm, 2) && !is_callable(vm, 2)) return wrong_argument(vm, 2, "a function or nil");
  if (held != nullptr) {
    vm->finalisers.erase(own->finaliser);
    own->stand_in = {};
  }
  if (held != nullptr && is_given(vm, 2)) {
    LET(pin, lua_host::make_pin(vm, 2));
    const result<mortise::cdata> data = held->as<mortise::cdata>();
    LET(pointer, data ? mortise::byref(*data) : held->as<mortise::cpointer>());
    const std::uint64_t number = own->finaliser = ++vm->finalisers_made;
    LET(guarded, pointer.guard([vm, number](void*) { vm->run_finaliser(number); }, *held));
    own->stand_in = !data                         ? mortise::value{guarded}
                    : data->type().has_elements() ? *guarded.array(data->length())
                                                  : *guarded.contents();
    vm->finalisers.emplace(number, machine::finaliser{std::move(pin), held->inspect()});
  }
  lua_settop(vm->lua, 1);
  return 1;
}

// The methods of a callback, and the metamethods of every box.

result<decltype(machine::callbacks)::iterator> callback_at(machine* vm, int at) {
  const datum inspected = argument(vm, at);
  const auto found = vm->callbacks.find(
      inspected.kind == value_kind::pointer ? inspected.pointer.address : nullptr);
  if (found == vm->callbacks.end() || vm->box_at(at) == nullptr)
    return error{errc::not_found, "this is no callback, or it has been freed"};
  if (found->second.is_shared)
    return error{errc::invalid_argument, "this callback is shared; make your own with ffi.cast"};
  return found;
}

result<int> change_callback(machine* vm, box& /*module*/) {
  LET(found, callback_at(vm, 1));
  if (!lua_isnone(vm->lua, 2) && !is_callable(vm, 2)) return wrong_argument(vm, 2, "a function");
  std::erase_if(vm->callbacks_by_function,
                [&](const auto& each) { return each.second == found->first; });
  if (is_given(vm, 2)) {
    lua_settop(vm->lua, 2);
    lua_rawseti(vm->lua, LUA_REGISTRYINDEX, found->second.function->key);
  } else {
    vm->callbacks.erase(found);
    vm->box_at(1)->held = {};
  }
  return 0;
}

result<int> leave_c_on_failure(machine* vm, box& /*module*/) {
  LET(found, callback_at(vm, 1));
  found->second.made.leave_c_on_failure();
  lua_settop(vm->lua, 1);
  return 1;
}

result<mortise::selector> part_at(machine* vm, int at) {
  if (lua_type(vm->lua, at) == LUA_TSTRING)
    return mortise::selector{argument(vm, at).string.view()};
  LET(index, integer_at<std::int64_t>(vm, at));
  return mortise::selector{index};
}

result<int> get(machine* vm, box& /*module*/) {
  datum of = argument(vm, 1);
  LET(part, part_at(vm, 2));
  if (of.kind == value_kind::data && of.data->type->kind() == type_kind::complex)
    of = mortise::cdata::from(of)->load()->inspect();
  if (of.kind == value_kind::complex && (part.path() == "re" || part.path() == "im"))
    return one(vm, datum::of(part.path() == "re" ? of.complex.real : of.complex.imaginary));
  if (of.kind == value_kind::pointer && of.pointer.type->element().kind() == type_kind::function &&
      (part.path() == "free" || part.path() == "set" || part.path() == "leave_c_on_failure")) {
    const lua_CFunction method =
        part.path().starts_with("leave") ? &entry<&leave_c_on_failure> : &entry<&change_callback>;
    lua_pushvalue(vm->lua, lua_upvalueindex(1));
    return one(vm->protect({3}, [method](lua_State* lua) { lua_pushcclosure(lua, method, 1); }));
  }
  return one(mortise::get_part<lua_host>(of, part, vm));
}

result<int> set(machine* vm, box& /*module*/) {
  LET(part, part_at(vm, 2));
  const result<void> done = mortise::set_part<lua_host>(argument(vm, 1), part, 3, vm);
  vm->cycles.watch(argument(vm, 1));
  return none(done);
}

result<int> call_box(machine* vm, box& module) {
  return vm->held_at<mortise::type_ref>(1) != nullptr ? make_new(vm, module) : call_pointer(vm);
}

template <bool Adds>
result<int> move(machine* vm, box& /*module*/) {
  const int count_at = Adds && lua_isinteger(vm->lua, 1) != 0 ? 1 : 2;
  LET(pointer, mortise::as_pointer<lua_host>(argument(vm, 3 - count_at)));
  if (const auto other = mortise::as_pointer<lua_host>(argument(vm, 2)); other && !Adds) {
    LET(distance, pointer - *other);
    return one(vm, datum::of(distance));
  }
  LET(count, integer_at<std::ptrdiff_t>(vm, count_at));
  LET(moved, pointer + (Adds ? count : -std::max(count, -PTRDIFF_MAX)));
  return one(vm, moved.inspect());
}

bool is_equal(std::partial_ordering found) { return std::is_eq(found); }
bool is_less(std::partial_ordering found) { return std::is_lt(found); }
bool is_at_most(std::partial_ordering found) { return std::is_lteq(found); }

template <bool (*Holds)(std::partial_ordering)>
result<int> compare(machine* vm, box& /*module*/) {
  const std::partial_ordering found = mortise::order_of(argument(vm, 1), argument(vm, 2));
  if (found != std::partial_ordering::unordered) return one(vm, datum::of(Holds(found)));
  if (Holds(std::partial_ordering::less)) return error{errc::type_mismatch, "these have no order"};
  const auto* const a = vm->held_at<mortise::type_ref>(1);
  const auto* const b = vm->held_at<mortise::type_ref>(2);
  return one(vm, datum::of(a != nullptr && b != nullptr && mortise::compatible(*a, *b)));
}

result<int> to_string(machine* vm, box& /*module*/) {
  const datum inspected = argument(vm, 1);
  const result<const ctype&> type = type_at(vm, 1);
  const std::string text =
      inspected.kind == value_kind::other
          ? (type ? "ctype<" + type->name() + '>' : "freed callback")
      : type ? "cdata<" + type->name() + ">: " + mortise::value::of(inspected).to_string()
             : mortise::value::of(inspected).to_string() +
                   (inspected.kind == value_kind::integer ? "ULL" : "");
  return one(vm, mortise::value{text}.inspect());
}

// Pushes a metatable with a finaliser, whose upvalue is at 1.
void push_finaliser(lua_State* lua, lua_CFunction finaliser) {
  lua_newtable(lua);
  lua_pushvalue(lua, 1);
  lua_pushcclosure(lua, finaliser, 1);
  lua_setfield(lua, -2, "__gc");
}

result<int> after_collection(machine* vm, box& /*module*/) {
  (void)vm->protect({}, [vm](lua_State* lua) {
    vm->renew_sentinel(lua);
    lua_pushnil(lua);
  });
  vm->sweep_boxes();
  vm->cycles.collect_if_due();
  vm->sweep_pins();
  return 0;
}

result<int> run_deferred(machine* vm, box& /*module*/) { return none(vm->run_deferred()); }

int close_machine(lua_State* lua) {
  if (machine* const vm = std::exchange(*static_cast<machine**>(lua_touserdata(lua, 1)), nullptr)) {
    vm->lua = lua;
    vm->close();
    vm->release();
  }
  return 0;
}

constexpr luaL_Reg functions[] = {{"alignof", &entry<&align_of>},
                                  {"cast", &entry<&cast>},
                                  {"cdef", &entry<&cdef>},
                                  {"copy", &entry<&copy>},
                                  {"errno", &entry<&error_number>},
                                  {"fill", &entry<&fill>},
                                  {"gc", &entry<&gc>},
                                  {"header", &entry<&header>},
                                  {"load", &entry<&load>},
                                  {"new", &entry<&make_new>},
                                  {"offsetof", &entry<&offset_of>},
                                  {"sizeof", &entry<&size_of>},
                                  {"string", &entry<&string>},
                                  {"typeof", &entry<&type_of>},
                                  {"unpinned", &entry<&unpinned>},
                                  {nullptr, nullptr}};

constexpr luaL_Reg metamethods[] = {{"__index", &entry<&get>},
                                    {"__newindex", &entry<&set>},
                                    {"__call", &entry<&call_box>},
                                    {"__add", &entry<&move<true>>},
                                    {"__sub", &entry<&move<false>>},
                                    {"__eq", &entry<&compare<&is_equal>>},
                                    {"__lt", &entry<&compare<&is_less>>},
                                    {"__le", &entry<&compare<&is_at_most>>},
                                    {"__tostring", &entry<&to_string>},
                                    {nullptr, nullptr}};

}  // namespace

// No C++ object lives in here, so anything may raise.
extern "C" [[gnu::visibility("default")]] int luaopen_mortise(lua_State* lua) {
  if (lua_rawgetp(lua, LUA_REGISTRYINDEX, functions) == LUA_TTABLE) return 1;
  lua_settop(lua, 1);
  // Lua finalises the oldest last, so the machine outlasts all that is made after it.
  machine*& vm = *new (lua_newuserdatauv(lua, sizeof(machine*), 0)) machine* {};
  push_finaliser(lua, &close_machine);
  lua_setmetatable(lua, -2);
  luaL_ref(lua, LUA_REGISTRYINDEX);
  vm = new machine;
  vm->lua = lua;

  lua_newtable(lua);
  lua_newtable(lua);
  lua_pushliteral(lua, "kv");
  lua_setfield(lua, -2, "__mode");
  lua_setmetatable(lua, -2);
  vm->boxes_key = luaL_ref(lua, LUA_REGISTRYINDEX);
  lua_newtable(lua);
  vm->metatable = lua_topointer(lua, -1);
  vm->metatable_key = luaL_ref(lua, LUA_REGISTRYINDEX);
  if (!vm->push_box({})) return luaL_error(lua, "not enough memory");
  lua_replace(lua, 1);  // It is the upvalue of the module's functions.

  lua_rawgeti(lua, LUA_REGISTRYINDEX, vm->metatable_key);
  lua_pushvalue(lua, 1);
  luaL_setfuncs(lua, metamethods, 1);
  lua_pushliteral(lua, "ffi");
  lua_setfield(lua, -2, "__metatable");
  push_finaliser(lua, &entry<&after_collection>);
  vm->sentinel_key = luaL_ref(lua, LUA_REGISTRYINDEX);
  lua_pushliteral(lua, "Lua has no room on its stack or its heap");
  vm->no_room_key = luaL_ref(lua, LUA_REGISTRYINDEX);
  lua_pushvalue(lua, 1);
  lua_pushcclosure(lua, &entry<&run_deferred>, 1);
  lua_rawsetp(lua, LUA_REGISTRYINDEX, reinterpret_cast<void*>(&after_signal));
  lua_rawgeti(lua, LUA_REGISTRYINDEX, LUA_RIDX_MAINTHREAD);
  vm->main_thread = lua_tothread(lua, -1);
  lua_pop(lua, 1);

  lua_newtable(lua);
  lua_pushvalue(lua, 1);
  luaL_setfuncs(lua, functions, 1);
  lua_pushvalue(lua, 1);
  lua_pushcclosure(lua, &entry<&process_library>, 1);
  lua_call(lua, 0, 1);
  lua_setfield(lua, -2, "C");
  lua_pushvalue(lua, -1);
  lua_rawsetp(lua, LUA_REGISTRYINDEX, functions);
  return 1;
}
