// Two whole jobs with real libraries, each written once and run in every way of calling.
#include <sqlite3.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <memory>
#include <optional>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

#include "benchmarks/everyday.h"
#include "benchmarks/job_ways.h"
#include "benchmarks/table.h"

namespace {

#define BIND(name) way.template bind<decltype(name)>(#name)
#define FIELD(name) way.field(stream, &z_stream::name, #name)

constexpr int row_count = 100'000;
constexpr std::size_t piece_size = 64;
constexpr std::size_t stream_size = 1 << 20;
constexpr std::array words{"mortise", "tenon", "dovetail", "rabbet", "tongue and groove", "dado"};

void expect(int status, int wanted) {
  if (status != wanted) throw std::runtime_error{"a job got status " + std::to_string(status)};
}

struct table_contents {
  bool operator==(const table_contents&) const = default;

  std::vector<int> ids;
  std::vector<double> weights;
  std::string names;
};

// Inserts the rows into a database in memory, and reads them back.
template <class Way>
table_contents store_and_read_rows(const Way& way) {
  const auto step = BIND(sqlite3_step);
  const auto finalize = BIND(sqlite3_finalize);
  const auto database_output = way.template make<sqlite3*>("sqlite3 *");
  expect(BIND(sqlite3_open)(":memory:", database_output), SQLITE_OK);
  const auto database = way.load(database_output);
  const auto prepare = [&](const char* sql) {
    const auto output = way.template make<sqlite3_stmt*>("sqlite3_stmt *");
    expect(BIND(sqlite3_prepare_v2)(database, sql, -1, output, nullptr), SQLITE_OK);
    return way.load(output);
  };
  const auto execute = [&](const char* sql) {
    expect(BIND(sqlite3_exec)(database, sql, nullptr, nullptr, nullptr), SQLITE_OK);
  };

  execute("CREATE TABLE joints(id INTEGER, weight REAL, name TEXT); BEGIN");
  const auto insert = prepare("INSERT INTO joints VALUES (?, ?, ?)");
  const auto bind_int = BIND(sqlite3_bind_int);
  const auto bind_double = BIND(sqlite3_bind_double);
  const auto bind_text = BIND(sqlite3_bind_text);
  const auto reset = BIND(sqlite3_reset);
  for (int row = 0; row < row_count; ++row) {
    expect(bind_int(insert, 1, row), SQLITE_OK);
    expect(bind_double(insert, 2, row * 0.25), SQLITE_OK);
    expect(bind_text(insert, 3, words[row % words.size()], -1, nullptr), SQLITE_OK);
    expect(step(insert), SQLITE_DONE);
    expect(reset(insert), SQLITE_OK);
  }
  expect(finalize(insert), SQLITE_OK);
  execute("COMMIT");

  const auto select = prepare("SELECT id, weight, name FROM joints");
  const auto column_int = BIND(sqlite3_column_int);
  const auto column_double = BIND(sqlite3_column_double);
  const auto column_text = BIND(sqlite3_column_text);
  table_contents read;
  while (step(select) == SQLITE_ROW) {
    read.ids.push_back(column_int(select, 0));
    read.weights.push_back(column_double(select, 1));
    read.names += way.text(column_text(select, 2));
  }
  expect(finalize(select), SQLITE_OK);
  expect(BIND(sqlite3_close)(database), SQLITE_OK);
  if (read.ids.size() != row_count) throw std::runtime_error{"SQLite did not give back every row"};
  return read;
}

using bytes = std::vector<Bytef>;

bytes sample_text() {
  bytes text;
  std::mt19937 random{1};
  while (text.size() < stream_size) {
    const std::string next = words[random() % words.size()] + std::to_string(random() % 100) + ' ';
    text.insert(text.end(), next.begin(), next.end());
  }
  text.resize(stream_size);
  return text;
}

// Runs deflate or inflate over the input. Both its input and its output go a piece at a time.
template <class Way, class Stream, class Run>
bytes pump(const Way& way, const Stream& stream, const Run& run, bytes& input, int last_flush) {
  const auto next_in = FIELD(next_in);
  const auto avail_in = FIELD(avail_in);
  const auto next_out = FIELD(next_out);
  const auto avail_out = FIELD(avail_out);
  bytes output;
  output.reserve(stream_size);
  std::array<Bytef, piece_size> piece;
  int status = Z_OK;
  for (std::size_t at = 0; at < input.size(); at += piece_size) {
    const std::size_t size = std::min(piece_size, input.size() - at);
    way.set(stream, next_in, &input[at]);
    way.set(stream, avail_in, static_cast<uInt>(size));
    for (uInt room = 0; room == 0 && status != Z_STREAM_END;) {
      way.set(stream, next_out, piece.data());
      way.set(stream, avail_out, piece_size);
      status = run(stream, at + size == input.size() ? last_flush : Z_NO_FLUSH);
      room = way.get(stream, avail_out);
      output.insert(output.end(), piece.begin(), piece.end() - room);
    }
  }
  expect(status, Z_STREAM_END);
  return output;
}

// Gives the compressed bytes, after checking that they restore the original.
template <class Way>
bytes compress_and_restore(const Way& way, bytes& original) {
  constexpr int size = sizeof(z_stream);
  const char* const version = ZLIB_VERSION;
  const auto stream = way.template make<z_stream>("z_stream");
  expect(BIND(deflateInit_)(stream, Z_BEST_SPEED, version, size), Z_OK);
  bytes compressed = pump(way, stream, BIND(deflate), original, Z_FINISH);
  expect(BIND(deflateEnd)(stream), Z_OK);
  expect(BIND(inflateInit_)(stream, version, size), Z_OK);
  const bytes restored = pump(way, stream, BIND(inflate), compressed, Z_NO_FLUSH);
  expect(BIND(inflateEnd)(stream), Z_OK);
  if (restored != original) throw std::runtime_error{"zlib did not restore the original"};
  return compressed;
}

// `job(way)` gives a result, which must equal that of the direct way.
template <class Job>
void add_job(const char* column, std::size_t items, const std::shared_ptr<const c_library>& library,
             Job job) {
  using outcome = decltype(job(direct_way{*library}));
  const auto expected = std::make_shared<std::optional<outcome>>();
  const auto add = [&](const char* row, auto way) {
    const cell place{.table = "job", .row = row, .column = column, .job_items = items};
    add_benchmark(place, [=](benchmark::State& state) {
      if (!*expected) *expected = job(direct_way{*library});
      outcome given;
      const std::size_t before = allocations_so_far();
      while (state.KeepRunning()) given = job(way);
      const std::size_t allocations = allocations_so_far() - before;
      state.counters["allocations"] = static_cast<double>(allocations);
      state.counters["is_right"] = given == **expected ? 1 : 0;
    });
  };
  add("direct", direct_way{*library});
  add("ffi_call", ffi_call_way{{*library}});
  add("checked", checked_way{*library});
  add("checked, fields by name", checked_by_name_way{{*library}});
}

}  // namespace

void add_job_benchmarks() {
  add_job("SQLite, each row", row_count, std::make_shared<c_library>("sqlite3", "sqlite3.h"),
          [](const auto& way) { return store_and_read_rows(way); });
  add_job("zlib, each 64 bytes", stream_size / piece_size,
          std::make_shared<c_library>("z", "zlib.h"),
          [original = std::make_shared<bytes>(sample_text())](const auto& way) {
            return compress_and_restore(way, *original);
          });
}
