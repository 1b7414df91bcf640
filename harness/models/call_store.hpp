#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "harness/models/chat.hpp"

namespace querist {
class Database;
}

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

/// By role, the ways in which its requests had to be changed for its server, such as "no temperature".
using Adaptations = std::map<std::string, std::set<std::string>>;

/// Replies by a key of the form "ROLE:HASH", in SQLite. Safe from many threads; what `keep` has returned
/// survives a kill.
class CallStore {
 public:
  /// Other processes may use a `shared` store at the same time. An empty path is a temporary file.
  CallStore(const std::filesystem::path& path, bool shared);

  std::optional<std::string> find(const std::string& key);
  bool is_empty();

  /// Returns the reply that stands under this key: the first, where two equal requests raced.
  std::string keep(const std::string& key, const std::string& request, const std::string& reply);

  /// For a shared store: keeps a reply, and with it a name for the run that it came from.
  void keep_from(const std::string& origin, const std::string& key, const std::string& request,
                 const std::string& reply);
  /// The run that a reply came from; empty where none was recorded.
  std::string origin_of(const std::string& key);

  /// Copies another store's replies and adaptations, but not its usage.
  void absorb(const std::filesystem::path& other, const std::vector<std::string>& except_roles);

  /// Takes the other stores' replies, and their usage in place of its own unless that is more.
  void become_union_of(const std::vector<std::filesystem::path>& others);

  /// Notes that requests to the role's model, which is known by its identity, were changed in this way.
  void add_adaptation(const std::string& role, const std::string& model, const std::string& change);
  std::set<std::string> adaptations(const std::string& role, const std::string& model);

  void add_usage(const std::string& role, const Usage& usage);
  std::map<std::string, Usage> usage();
  /// The tokens of a role's kept replies, paid for or reused. Unset where one has no count.
  std::optional<Tokens> kept_tokens(const std::string& role);
  /// The sum of the costs that are known.
  double spent();

 private:
  /// False where the key has a reply already.
  bool insert(const std::string& key, const std::string& request, const std::string& reply);

  std::shared_ptr<Database> database_;
};

/// The store in a run's folder.
constexpr const char* kCallsFile = "calls.sqlite";

/// Whether the folder's store has any reply.
bool holds_replies(const std::filesystem::path& folder);
/// What the calls in the folder's store have cost, as far as that is known.
double spent_in(const std::filesystem::path& folder);

}  // namespace querist::models
