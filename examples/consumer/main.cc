// Opens SQLite at run time and runs a query, with nothing of SQLite's linked or typed here.
#include <cstdio>

#include "sqlite3_bindings.h"

int main() {
  const sqlite3_bindings sqlite{mortise::library::open("sqlite3").value()};
  sqlite3* db = nullptr;
  sqlite3_stmt* query = nullptr;
  if (sqlite.sqlite3_open(":memory:", &db) != SQLITE_OK ||
      sqlite.sqlite3_prepare_v2(db, "SELECT 6 * 7", -1, &query, nullptr) != SQLITE_OK ||
      sqlite.sqlite3_step(query) != SQLITE_ROW) {
    std::fprintf(stderr, "%s\n", sqlite.sqlite3_errmsg(db));
    return 1;
  }
  std::printf("the answer is %d\n", sqlite.sqlite3_column_int(query, 0));
  sqlite.sqlite3_finalize(query);
  sqlite.sqlite3_close(db);

  // Each struct in the header is described, so its fields can be walked by name.
  const mortise::ctype& type = mortise::type_of<sqlite3_vfs>();
  const auto vfs = mortise::cdata::from_address(type, sqlite.sqlite3_vfs_find(nullptr)).value();
  for (const mortise::field_info& field : type.fields().first(5)) {
    std::printf("%s = %s\n", field.type->declaration(field.name).c_str(),
                vfs.get(field.name).value().to_string().c_str());
  }

  // A virtual machine has the same declarations by name, and calls with checked values.
  const auto& declared = mortise::declarations_of<sqlite3_bindings>();
  const auto complete = sqlite.mortise_library.function("sqlite3_complete",
                                                        declared.type("sqlite3_complete").value());
  std::printf("complete: %d\n", complete.value()("SELECT 1;").value().as<int>().value());
}
