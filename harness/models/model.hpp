#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "harness/core/options.hpp"
#include "harness/models/calls.hpp"
#include "harness/models/chat.hpp"

namespace querist::models {

/// The options of a model in any role, with that role's default cap on tokens.
std::vector<OptionSpec> model_options(const std::string& max_tokens);

/// A model behind an OpenAI-compatible server, in one role of one run. Safe from many threads.
class Model {
 public:
  /// `spec` is NAME@URL.
  Model(std::string role, const std::string& spec, Options options, std::shared_ptr<Calls> calls);

  /// Its name and declared revision, but not its address.
  [[nodiscard]] std::string identity() const;

  /// From the run's calls, the cache or the server. A reply that is not `usable` is not kept, so that a
  /// later attempt asks again.
  ChatReply chat(const ChatRequest& request, const std::function<bool(const ChatReply&)>& usable = {});

  /// Posts once to a route of the server, with "model" added to these fields, and keeps nothing.
  HttpReply probe(const std::string& route, const std::string& fields);

  /// The fields that `chat` sends, after "model".
  [[nodiscard]] std::string chat_fields(const ChatRequest& request) const;

 private:
  struct Address {
    std::string name;
    std::string base_url;
    /// "openai", "gemini" or "other".
    std::string dialect;
  };

  static Address parse_spec(const std::string& spec, const Options& options);
  static std::string read_key(const Address& address, const Options& options);
  [[nodiscard]] std::string body_with(const std::string& fields) const;
  std::string post(const std::string& key, const std::string& body);
  void account_for(const ChatRequest& request, const ChatReply& reply);

  std::string role_;
  Options options_;
  Address address_;
  std::shared_ptr<Calls> calls_;
  Endpoint* endpoint_;
  Http http_;
};

}  // namespace querist::models
