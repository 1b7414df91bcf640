#include "harness/models/call_store.hpp"

#include <fmt/format.h>

#include "harness/core/errors.hpp"
#include "harness/io/database.hpp"

namespace querist::models {
namespace {

constexpr int kFormat = 1;

}  // namespace

CallStore::CallStore(const std::filesystem::path& path, bool shared)
    : database_(std::make_shared<Database>(path)) {
  if (!shared) {
    // One writer needs no shared memory, which network file systems lack.
    database_->execute("PRAGMA locking_mode = EXCLUSIVE");
  }
  // Waiting for the disk stalls every call in flight. A kill loses nothing either way; only the cache, which
  // outlives its runs, is also guarded against a power cut.
  database_->execute(shared ? "PRAGMA synchronous = NORMAL" : "PRAGMA synchronous = OFF");
  database_->check_format(kFormat);
  for (const char* statement :
       {"PRAGMA page_size = 2048", "PRAGMA journal_mode = WAL", "PRAGMA user_version = 1",
        "CREATE TABLE IF NOT EXISTS calls (key TEXT PRIMARY KEY, request TEXT, reply TEXT)",
        "CREATE TABLE IF NOT EXISTS usage (role TEXT, input_tokens, output_tokens, cost)"}) {
    database_->execute(statement);
  }
  database_->execute(
      "CREATE TABLE IF NOT EXISTS adaptations (role TEXT, model TEXT, change TEXT, UNIQUE (role, model, "
      "change))");
  if (shared) {
    database_->execute("CREATE TABLE IF NOT EXISTS origins (key TEXT PRIMARY KEY, origin TEXT)");
  }
}

std::optional<std::string> CallStore::find(const std::string& key) {
  return database_->value_of<std::string>("SELECT reply FROM calls WHERE key = ?", key);
}

bool CallStore::is_empty() { return !database_->value_of<int>("SELECT 1 FROM calls LIMIT 1"); }

bool CallStore::insert(const std::string& key, const std::string& request, const std::string& reply) {
  return database_
      ->value_of<int>("INSERT OR IGNORE INTO calls VALUES (?, ?, ?) RETURNING 1", key, request, reply)
      .has_value();
}

std::string CallStore::keep(const std::string& key, const std::string& request, const std::string& reply) {
  return insert(key, request, reply) ? reply : find(key).value_or(reply);
}

void CallStore::keep_from(const std::string& origin, const std::string& key, const std::string& request,
                          const std::string& reply) {
  if (insert(key, request, reply)) {
    database_->execute("INSERT OR REPLACE INTO origins VALUES (?, ?)", key, origin);
  }
}

std::string CallStore::origin_of(const std::string& key) {
  return database_->value_of<std::string>("SELECT origin FROM origins WHERE key = ?", key).value_or("");
}

void CallStore::absorb(const std::filesystem::path& other, const std::vector<std::string>& except_roles) {
  database_->execute("ATTACH ? AS other", other.string());
  database_->execute(
      "INSERT OR IGNORE INTO calls SELECT key, request, reply FROM other.calls "
      "WHERE substr(key, 1, instr(key, ':') - 1) NOT IN (SELECT value FROM json_each(?))",
      json_list(except_roles));
  // A store that release 0.1.0 wrote lacks this table.
  if (database_->value_of<int>("SELECT 1 FROM other.sqlite_master WHERE name = 'adaptations'")) {
    database_->execute(
        "INSERT OR IGNORE INTO adaptations SELECT * FROM other.adaptations "
        "WHERE role NOT IN (SELECT value FROM json_each(?))",
        json_list(except_roles));
  }
  database_->execute("DETACH other");
}

void CallStore::become_union_of(const std::vector<std::filesystem::path>& others) {
  database_->execute("CREATE TEMP TABLE theirs AS SELECT * FROM usage LIMIT 0");
  for (const std::filesystem::path& other : others) {
    absorb(other, {});
    database_->execute("ATTACH ? AS other", other.string());
    database_->execute("INSERT INTO theirs SELECT * FROM other.usage");
    database_->execute("DETACH other");
  }
  if (database_->value_of<int>(
          "SELECT 1 WHERE (SELECT count(*) FROM theirs) > (SELECT count(*) FROM usage)")) {
    database_->execute("DELETE FROM usage");
    database_->execute("INSERT INTO usage SELECT * FROM theirs");
  }
  database_->execute("DROP TABLE theirs");
}

void CallStore::add_adaptation(const std::string& role, const std::string& model, const std::string& change) {
  database_->execute("INSERT OR IGNORE INTO adaptations VALUES (?, ?, ?)", role, model, change);
}

std::set<std::string> CallStore::adaptations(const std::string& role, const std::string& model) {
  std::set<std::string> changes;
  database_->for_each_row(
      "SELECT change FROM adaptations WHERE role = ? AND model = ?",
      [&](Database::Row row) { changes.insert(row.getColumn(0).getString()); }, role, model);
  return changes;
}

void CallStore::add_usage(const std::string& role, const Usage& usage) {
  const auto count = [&](double Tokens::* side) {
    return usage.tokens ? std::optional((*usage.tokens).*side) : std::nullopt;
  };
  database_->execute("INSERT INTO usage VALUES (?, ?, ?, ?)", role, count(&Tokens::input),
                     count(&Tokens::output), usage.cost);
}

std::map<std::string, Usage> CallStore::usage() {
  std::map<std::string, Usage> roles;
  database_->for_each_row(
      "SELECT role, count(*) AS calls, total(input_tokens) AS input, total(output_tokens) AS output, "
      "total(cost) AS cost, count(cost) AS priced, count(input_tokens) AS counted FROM usage GROUP BY role",
      [&](Database::Row row) {
        const auto number = [&](const char* column) { return row.getColumn(column).getDouble(); };
        const double calls = number("calls");
        roles[row.getColumn("role").getString()] = {
            .calls = calls,
            .tokens = number("counted") == calls ? std::optional(Tokens{number("input"), number("output")})
                                                 : std::nullopt,
            .cost = number("priced") == calls ? std::optional(number("cost")) : std::nullopt};
      });
  database_->for_each_row(
      "SELECT substr(key, 1, instr(key, ':') - 1), "
      "avg(json_extract(reply, '$.choices[0].finish_reason') IS 'length') FROM calls GROUP BY 1",
      [&](Database::Row row) {
        roles.try_emplace(row.getColumn(0).getString(), Usage{.tokens = Tokens{}, .cost = 0})
            .first->second.truncated = row.getColumn(1).getDouble();
      });
  return roles;
}

double CallStore::spent() { return database_->value_of<double>("SELECT total(cost) FROM usage").value_or(0); }

std::optional<Tokens> CallStore::kept_tokens(const std::string& role) {
  std::optional<Tokens> sum = Tokens{};
  database_->for_each_row(
      "SELECT json_object('usage', json_extract(reply, '$.usage')) FROM calls "
      "WHERE key GLOB ? AND json_extract(reply, '$.rejected') IS NULL",
      [&](Database::Row row) {
        const std::optional<Tokens> tokens = parse_tokens(row.getColumn(0).getString());
        sum = sum && tokens ? std::optional(Tokens{sum->input + tokens->input, sum->output + tokens->output})
                            : std::nullopt;
      },
      role + ":*");
  return sum;
}

bool holds_replies(const std::filesystem::path& folder) {
  return std::filesystem::exists(folder / kCallsFile) && !CallStore(folder / kCallsFile, false).is_empty();
}

double spent_in(const std::filesystem::path& folder) {
  return std::filesystem::exists(folder / kCallsFile) ? CallStore(folder / kCallsFile, false).spent() : 0;
}

}  // namespace querist::models
