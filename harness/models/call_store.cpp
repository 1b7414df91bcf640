#include "harness/models/call_store.hpp"

#include <fmt/format.h>
#include <sqlite3.h>

#include "harness/core/errors.hpp"

namespace querist::models {
namespace {

constexpr double kFormat = 1;

sqlite3* open_database(const std::filesystem::path& path) {
  // A failure shows at the first statement, with its cause.
  sqlite3* database = nullptr;
  sqlite3_open(path.c_str(), &database);
  sqlite3_busy_timeout(database, 60'000);
  return database;
}

}  // namespace

CallStore::CallStore(const std::filesystem::path& path, bool shared)
    : name_(path.empty() ? "the temporary file of replies" : path),
      database_(open_database(path), sqlite3_close) {
  if (!shared) {
    // One writer needs no shared memory, which network file systems lack.
    query("PRAGMA locking_mode = EXCLUSIVE");
  }
  // Waiting for the disk stalls every call in flight. A kill loses nothing either way; only the cache, which
  // outlives its runs, is also guarded against a power cut.
  query(shared ? "PRAGMA synchronous = NORMAL" : "PRAGMA synchronous = OFF");
  if (const double format = std::get<double>(query("PRAGMA user_version").at(0).at(0)); format > kFormat) {
    throw InputError(
        fmt::format("{}: this Querist reads format {}, not {}; use a newer one", name_, kFormat, format));
  }
  for (const char* statement :
       {"PRAGMA page_size = 2048", "PRAGMA journal_mode = WAL", "PRAGMA user_version = 1",
        "CREATE TABLE IF NOT EXISTS calls (key TEXT PRIMARY KEY, request TEXT, reply TEXT)",
        "CREATE TABLE IF NOT EXISTS usage (role TEXT, input_tokens, output_tokens, cost)"}) {
    query(statement);
  }
  if (shared) {
    query("CREATE TABLE IF NOT EXISTS origins (key TEXT PRIMARY KEY, origin TEXT)");
  }
}

std::vector<CallStore::Row> CallStore::query(const char* statement, const Row& parameters) {
  const std::scoped_lock guard(mutex_);
  int status = SQLITE_OK;
  Statement& prepared = prepared_.try_emplace(statement, nullptr, sqlite3_finalize).first->second;
  if (!prepared) {
    sqlite3_stmt* fresh = nullptr;
    status = sqlite3_prepare_v2(database_.get(), statement, -1, &fresh, nullptr);
    prepared.reset(fresh);
  }
  sqlite3_stmt* raw = prepared.get();
  const Statement in_use(raw, sqlite3_reset);
  int place = 0;
  for (const Value& parameter : parameters) {
    ++place;
    if (const auto* text = std::get_if<std::string>(&parameter)) {
      sqlite3_bind_text(raw, place, text->c_str(), static_cast<int>(text->size()), nullptr);
    } else if (const auto* number = std::get_if<double>(&parameter)) {
      sqlite3_bind_double(raw, place, *number);
    } else {
      sqlite3_bind_null(raw, place);
    }
  }
  std::vector<Row> rows;
  for (status = status == SQLITE_OK ? sqlite3_step(raw) : status; status == SQLITE_ROW;
       status = sqlite3_step(raw)) {
    Row& row = rows.emplace_back(static_cast<std::size_t>(sqlite3_column_count(raw)));
    for (int column = 0; Value& value : row) {
      if (sqlite3_column_type(raw, column) == SQLITE_TEXT) {
        value = std::string(reinterpret_cast<const char*>(sqlite3_column_text(raw, column)));
      } else if (sqlite3_column_type(raw, column) != SQLITE_NULL) {
        value = sqlite3_column_double(raw, column);
      }
      ++column;
    }
  }
  if (status == SQLITE_FULL) {
    throw NoRoom(fmt::format("{}: {}", name_, sqlite3_errmsg(database_.get())));
  }
  if (status != SQLITE_DONE) {
    throw InputError(fmt::format("{}: {}", name_, sqlite3_errmsg(database_.get())));
  }
  return rows;
}

std::optional<std::string> CallStore::find(const std::string& key) {
  const std::vector<Row> rows = query("SELECT reply FROM calls WHERE key = ?", {key});
  return rows.empty() ? std::nullopt : std::optional(std::get<std::string>(rows[0][0]));
}

bool CallStore::insert(const std::string& key, const std::string& request, const std::string& reply) {
  return !query("INSERT OR IGNORE INTO calls VALUES (?, ?, ?) RETURNING 1", {key, request, reply}).empty();
}

std::string CallStore::keep(const std::string& key, const std::string& request, const std::string& reply) {
  return insert(key, request, reply) ? reply : find(key).value_or(reply);
}

void CallStore::keep_from(const std::string& origin, const std::string& key, const std::string& request,
                          const std::string& reply) {
  if (insert(key, request, reply)) {
    query("INSERT OR REPLACE INTO origins VALUES (?, ?)", {key, origin});
  }
}

std::string CallStore::origin_of(const std::string& key) {
  const std::vector<Row> rows = query("SELECT origin FROM origins WHERE key = ?", {key});
  return rows.empty() ? "" : std::get<std::string>(rows[0][0]);
}

void CallStore::absorb(const std::filesystem::path& other, const std::vector<std::string>& except_roles) {
  query("ATTACH ? AS other", {other.string()});
  query(
      "INSERT OR IGNORE INTO calls SELECT key, request, reply FROM other.calls "
      "WHERE substr(key, 1, instr(key, ':') - 1) NOT IN (SELECT value FROM json_each(?))",
      {json_list(except_roles)});
  query("DETACH other");
}

void CallStore::become_union_of(const std::vector<std::filesystem::path>& others) {
  query("CREATE TEMP TABLE theirs AS SELECT * FROM usage LIMIT 0");
  for (const std::filesystem::path& other : others) {
    absorb(other, {});
    query("ATTACH ? AS other", {other.string()});
    query("INSERT INTO theirs SELECT * FROM other.usage");
    query("DETACH other");
  }
  if (!query("SELECT 1 WHERE (SELECT count(*) FROM theirs) > (SELECT count(*) FROM usage)").empty()) {
    query("DELETE FROM usage");
    query("INSERT INTO usage SELECT * FROM theirs");
  }
  query("DROP TABLE theirs");
}

void CallStore::add_usage(const std::string& role, const Usage& usage) {
  query("INSERT INTO usage VALUES (?, ?, ?, ?)",
        {role, usage.tokens ? Value(usage.tokens->input) : Value(),
         usage.tokens ? Value(usage.tokens->output) : Value(), usage.cost ? Value(*usage.cost) : Value()});
}

std::map<std::string, Usage> CallStore::usage() {
  std::map<std::string, Usage> roles;
  const auto number = [](const Row& row, std::size_t column) { return std::get<double>(row.at(column)); };
  for (const Row& row :
       query("SELECT role, count(*), total(input_tokens), total(output_tokens), total(cost), count(cost), "
             "count(input_tokens) "
             "FROM usage GROUP BY role")) {
    roles[std::get<std::string>(row[0])] = {
        .calls = number(row, 1),
        .tokens = number(row, 6) == number(row, 1) ? std::optional(Tokens{number(row, 2), number(row, 3)})
                                                   : std::nullopt,
        .cost = number(row, 5) == number(row, 1) ? std::optional(number(row, 4)) : std::nullopt};
  }
  for (const Row& row :
       query("SELECT substr(key, 1, instr(key, ':') - 1), "
             "avg(json_extract(reply, '$.choices[0].finish_reason') IS 'length') FROM calls GROUP BY 1")) {
    roles.try_emplace(std::get<std::string>(row[0]), Usage{.tokens = Tokens{}, .cost = 0})
        .first->second.truncated = number(row, 1);
  }
  return roles;
}

double CallStore::spent() { return std::get<double>(query("SELECT total(cost) FROM usage").at(0).at(0)); }

std::optional<Tokens> CallStore::kept_tokens(const std::string& role) {
  Tokens sum;
  for (const Row& row : query("SELECT json_object('usage', json_extract(reply, '$.usage')) FROM calls "
                              "WHERE key GLOB ? AND json_extract(reply, '$.rejected') IS NULL",
                              {role + ":*"})) {
    const std::optional<Tokens> tokens = parse_tokens(std::get<std::string>(row[0]));
    if (!tokens) {
      return std::nullopt;
    }
    sum.input += tokens->input;
    sum.output += tokens->output;
  }
  return sum;
}

}  // namespace querist::models
