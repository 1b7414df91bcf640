#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "harness/models/chat.hpp"

struct sqlite3;
struct sqlite3_stmt;

namespace querist::models {

/// What was spent, over every reply that a server gave: those that were thrown away too.
struct Usage {
  double calls = 0;
  /// Unset where a reply gave no count.
  std::optional<Tokens> tokens;
  /// The share of the kept replies, paid for or reused, that ran into the cap on tokens.
  double truncated = 0;
  /// Unset where a price, or a reply's count of tokens, is unknown.
  std::optional<double> cost;
  /// The replies that this attempt took from the cache of other runs.
  std::size_t reused = 0;
};

/// Replies by a key of the form "ROLE:HASH", in SQLite. Safe from many threads; what `keep` has returned
/// survives a kill.
class CallStore {
 public:
  /// Other processes may use a `shared` store at the same time. An empty path is a temporary file.
  CallStore(const std::filesystem::path& path, bool shared);

  std::optional<std::string> find(const std::string& key);
  bool is_empty() { return query("SELECT 1 FROM calls LIMIT 1").empty(); }

  /// Returns the reply that stands under this key: the first, where two equal requests raced.
  std::string keep(const std::string& key, const std::string& request, const std::string& reply);

  /// For a shared store: keeps a reply, and with it a name for the run that it came from.
  void keep_from(const std::string& origin, const std::string& key, const std::string& request,
                 const std::string& reply);
  /// Empty where none was recorded.
  std::string origin_of(const std::string& key);

  /// Copies another store's replies, but not its usage.
  void absorb(const std::filesystem::path& other, const std::vector<std::string>& except_roles);

  /// Takes their replies, and their usage in place of its own unless that is more.
  void become_union_of(const std::vector<std::filesystem::path>& others);

  void add_usage(const std::string& role, const Usage& usage);
  std::map<std::string, Usage> usage();
  /// Those of a role's kept replies, paid for or reused. Unset where one has no count.
  std::optional<Tokens> kept_tokens(const std::string& role);
  /// The sum of the costs that are known.
  double spent();

 private:
  using Value = std::variant<std::monostate, double, std::string>;
  using Row = std::vector<Value>;
  using Statement = std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>;

  std::vector<Row> query(const char* statement, const Row& parameters = {});
  /// False where the key has a reply already.
  bool insert(const std::string& key, const std::string& request, const std::string& reply);

  std::string name_;
  std::mutex mutex_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> database_;
  /// By their text, which is always a literal.
  std::map<std::string_view, Statement> prepared_;
};

}  // namespace querist::models
