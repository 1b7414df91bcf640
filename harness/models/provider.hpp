#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "harness/core/errors.hpp"
#include "harness/core/options.hpp"

// A provider carries requests to one kind of model. Requests and replies are bodies of OpenAI's protocol,
// which is what runs store, so a provider with another protocol translates. Caching, replay and costs happen
// above it, in model.hpp. To add one, write a ProviderFactory in providers/, and list it in model_pool.cpp.
namespace querist::models {

/// This one request can never succeed, as when its prompt is longer than the model's context.
struct Rejected : Outage {
  using Outage::Outage;
};

/// The server refuses the request for its form, so that only another form can succeed.
struct BadRequest : InputError {
  BadRequest(const std::string& message, std::string own_complaint)
      : InputError(message), complaint(std::move(own_complaint)) {}

  /// The server's own words in lower case, with the field that it names apart from them.
  std::string complaint;
};

/// The model used up the cap on tokens, and its server sent an error in place of the cut reply.
struct CapReached : Outage {
  using Outage::Outage;
};

/// The server seems to be down, so further calls are pointless.
struct ServerDown : Interrupted {
  using Interrupted::Interrupted;
};

/// Whether a reply's body is a whole reply to its route. A provider may try again where it is not.
using IsWhole = std::function<bool(const std::string& body)>;

/// One role's model. Its functions are called from many threads at once.
struct Provider {
  /// The request's "model". With the revision, it is in the key of every stored reply.
  std::string name;
  std::string revision;
  /// The field for the cap on a reply's tokens. Servers ignore or refuse the other name for it.
  std::string token_cap_field = "max_tokens";
  bool takes_seed = true;
  /// Querist runs the weights itself. So they read every prompt whole and as plain text, and their replies,
  /// which depend on the device, are not cached across runs.
  bool is_checkpoint = false;

  /// Returns the reply's body. Throws Rejected or Outage for one lost call, InputError for a wrong
  /// setting, and Interrupted where the run cannot go on.
  std::function<std::string(const std::string& route, const std::string& body, const IsWhole&)> post;
  /// Does any slow set-up now, and not at the first call.
  std::function<void()> start = [] {};
  /// Lets calls through again after a ServerDown.
  std::function<void()> try_again = [] {};
};

/// What several roles share, such as one server's cool-down or one loaded checkpoint.
class Connections {
 public:
  /// Makes the connection of that key from the arguments, unless it exists. One key has one type.
  template <typename Connection, typename... Arguments>
  std::shared_ptr<Connection> get(const std::string& key, const Arguments&... arguments) {
    wanted_.insert(key);
    std::shared_ptr<void>& found = by_key_[key];
    found = found ? found : std::make_shared<Connection>(arguments...);
    return std::static_pointer_cast<Connection>(found);
  }

  /// Lets go of every connection that nobody has asked for since the last call.
  void drop_unwanted() {
    std::erase_if(by_key_, [&](const auto& entry) { return !wanted_.contains(entry.first); });
    wanted_.clear();
  }

 private:
  std::map<std::string, std::shared_ptr<void>> by_key_;
  std::set<std::string> wanted_;
};

struct ProviderRequest {
  std::string role;
  /// What follows "llm:" in the role's SPEC.
  std::string model;
  const Options& options;
  /// The servers of this run, and the loaded checkpoints, which may outlast it.
  Connections& connections;
  Connections& checkpoints;
  Warn warn;
};

/// Returns nothing for a model that is not of its kind. It makes no call and reads no key, so that a replay
/// needs neither.
using ProviderFactory = std::optional<Provider> (*)(const ProviderRequest&);

}  // namespace querist::models
