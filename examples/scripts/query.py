"""SQLite, with a callback for each row and an SQL function of our own."""

import ffi

ffi.header("sqlite3.h")
sqlite = ffi.dlopen("sqlite3")

open_database = ffi.wrap(sqlite.sqlite3_open, out=[1], errcheck="nonzero")
db = ffi.gc(open_database(":memory:")[1], sqlite.sqlite3_close)


def shout(context: ffi.CData, count: int, arguments: ffi.CData) -> None:
    loud = ffi.string(sqlite.sqlite3_value_text(arguments[0])).decode().upper() + "!"
    sqlite.sqlite3_result_text(context, loud, -1, sqlite.SQLITE_TRANSIENT)


# SQLite keeps this pointer, so we keep the callback.
create = sqlite.sqlite3_create_function
shout_pointer = ffi.callback(ffi.typeof(create).args[5], shout)
create(db, "shout", 1, sqlite.SQLITE_UTF8, None, shout_pointer, None, None)


def query(sql: str) -> list[dict[str, str]]:
    rows = []

    def on_row(user_data: ffi.CData, count: int, cells: ffi.CData, names: ffi.CData) -> int:
        rows.append({ffi.string(names[i]).decode(): ffi.string(cells[i]).decode() for i in range(count)})
        return 0

    status = sqlite.sqlite3_exec(db, sql, ffi.callback("sqlite3_callback", on_row), None, None)
    if status != sqlite.SQLITE_OK:
        raise RuntimeError(ffi.string(sqlite.sqlite3_errmsg(db)).decode())
    return rows


query("create table joints (name, parts); insert into joints values ('tenon', 2), ('dowel', 3)")
for row in query("select shout(name) as name, parts from joints order by parts"):
    print(row["name"], row["parts"])
