// Drives SQLite from its header alone: nothing is linked, and no prototype or constant is typed
// here.
#include <mortise/mortise.h>

#include <algorithm>
#include <cctype>
#include <iostream>

using mortise::cpointer;
using mortise::direction;
using mortise::runtime_callback;
using mortise::value;
using mortise::wrapped_function;
using arguments = std::span<const value>;

int main() try {
  const auto header = mortise::declarations::import("sqlite3.h").value();
  const auto library = mortise::library::open("sqlite3").value();
  const auto sqlite = [&](const std::string& name) {
    return library.function("sqlite3_" + name, header.type("sqlite3_" + name).value()).value();
  };
  const auto constant = [&](const char* name) { return value{header.evaluate(name).value()}; };

  // The database comes through an output parameter, and closes when its last pointer goes.
  const auto open = wrapped_function{sqlite("open")}
                        .with_parameters({{"filename"}, {"db", direction::out}})
                        .value()
                        .with_errcheck(mortise::checks::nonzero);
  const cpointer db =
      open(":memory:").value().outputs[0].as<cpointer>().value().adopt(sqlite("close")).value();

  // Any other status but SQLITE_OK becomes an error with the database's own message.
  const auto checked = [&](const std::string& name,
                           const std::vector<wrapped_function::parameter>& parameters) {
    const auto check = [&](const wrapped_function::report& call) -> mortise::result<void> {
      const int status = call.results.returned.as<int>().value();
      if (status == constant("SQLITE_OK").as<int>().value()) return {};
      return mortise::error{mortise::errc::call_failed,
                            sqlite("errmsg")(db).value().as<std::string>().value(), status};
    };
    return wrapped_function{sqlite(name)}.with_parameters(parameters).value().with_errcheck(check);
  };
  const wrapped_function::parameter database{"db", direction::fixed, db};
  const wrapped_function::parameter unused{{}, direction::fixed};

  const auto exec =
      checked("exec", {database, {"sql"}, {"on_row", direction::in, nullptr}, unused, unused});
  exec("CREATE TABLE trees(name, age); INSERT INTO trees VALUES ('oak', 300), ('yew', 2000)")
      .value();
  const auto print_row =
      runtime_callback::make(header.type("sqlite3_callback").value(), [](arguments row) {
        const cpointer columns = row[2].as<cpointer>().value();
        std::cout << columns.get(0).value().as<std::string>().value() << ' '
                  << columns.get(1).value().as<std::string>().value() << '\n';
        return 0;
      }).value();
  exec("SELECT * FROM trees", print_row).value();

  // A function for SQL to call. Its type is that of the parameter that takes it.
  const auto shout =
      runtime_callback::make(*sqlite("create_function").type().parameters()[5], [&](arguments
                                                                                        call) {
        const value first = call[2].as<cpointer>().value().get(0).value();
        auto text = sqlite("value_text")(first).value().as<std::string>().value();
        std::ranges::transform(text, text.begin(), [](unsigned char letter) {
          return static_cast<char>(std::toupper(letter));
        });
        return sqlite("result_text")(call[0], text, -1, constant("SQLITE_TRANSIENT"));
      }).value();
  checked("create_function", {database, {}, {}, {}, unused, {}, unused, unused})(
      "shout", 1, constant("SQLITE_UTF8"), shout)
      .value();

  const auto prepare = checked(
      "prepare_v2",
      {database, {"sql"}, {"size", direction::fixed, -1}, {"statement", direction::out}, unused});
  const cpointer statement = prepare("SELECT shout(name) FROM trees WHERE age > ?")
                                 .value()
                                 .outputs[0]
                                 .as<cpointer>()
                                 .value()
                                 .adopt(sqlite("finalize"))
                                 .value();
  checked("bind_int", {{}, {}, {}})(statement, 1, 1000).value();
  while (sqlite("step")(statement).value().as<int>().value() ==
         constant("SQLITE_ROW").as<int>().value()) {
    std::cout << sqlite("column_text")(statement, 0).value().as<std::string>().value()
              << " is the oldest\n";
  }

  std::cout << exec("SELEKT 1").error().message() << '\n';
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
