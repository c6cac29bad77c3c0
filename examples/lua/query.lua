-- SQLite, with a callback for each row.
local ffi = require "mortise"
ffi.header("sqlite3.h")
local sqlite = ffi.load("sqlite3")

local opened = ffi.new("sqlite3 *[1]")
assert(sqlite.sqlite3_open(":memory:", opened) == sqlite.SQLITE_OK)
local db = ffi.gc(opened[0], sqlite.sqlite3_close)

local function query(sql, on_row)
  local callback = ffi.cast("sqlite3_callback", function(_, count, cells, names)
    local row = {}
    for i = 0, count - 1 do
      row[ffi.string(names[i])] = cells[i] and ffi.string(cells[i])
    end
    on_row(row)
    return 0
  end)
  local status = sqlite.sqlite3_exec(db, sql, callback, nil, nil)
  callback:free()
  if status ~= sqlite.SQLITE_OK then error(ffi.string(sqlite.sqlite3_errmsg(db)), 2) end
end

query("create table joints (name, parts); insert into joints values ('tenon', 2), ('dowel', null)")
query("select upper(name) as name, parts from joints", function(row) print(row.name, row.parts) end)
