#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "harness/core/options.hpp"
#include "harness/core/view.hpp"
#include "harness/models/calls.hpp"
#include "harness/models/chat.hpp"
#include "harness/models/cut_prompts.hpp"
#include "harness/models/spot_check.hpp"

namespace querist::models {

/// The options of a served model in any role.
std::vector<OptionSpec> server_options();
/// With those of one that chats, and its role's default cap on tokens.
std::vector<OptionSpec> model_options(const std::string& max_tokens);
OptionSpec prompt_option();

/// How long a reply deserves to be kept.
enum class CachePolicy : std::uint8_t {
  kBroken,    ///< It is no reply to this route, so the call is tried again.
  kUnusable,  ///< It is paid for and returned, but a later attempt asks again.
  kOwnRun,
  kEveryRun,
};

struct Call {
  std::string route;
  /// The body's fields after "model", as JSON.
  std::string fields;
  std::uint32_t seed = 0;
  std::function<CachePolicy(const std::string& reply)> worth;
  /// What the model reads, for estimates.
  std::string input;
  /// The fields with a text put before the prompt. Unset for a route that has no prefix cache.
  std::function<std::string(const std::string& prefix)> fields_behind;
};

/// A checkpoint, or a model behind an OpenAI-compatible server, in one role of one run. Safe from many
/// threads.
class Model {
 public:
  /// `spec` is NAME@URL, hf:ORG/NAME or a folder.
  Model(std::string role, const std::string& spec, Options options, std::shared_ptr<Calls> calls);

  /// Its name and declared revision, but not its address.
  [[nodiscard]] std::string identity() const;
  [[nodiscard]] bool is_checkpoint() const { return local_ != nullptr; }
  /// The reply's body, from the run's calls, the cache or the server. In a dry run there is none.
  std::optional<std::string> call(const Call& call);
  /// A reply that is not `usable` is not kept.
  ChatReply chat(const ChatRequest& request, const std::function<bool(const ChatReply&)>& usable = {});
  /// A policy's words as this model may be shown them. A checkpoint's tokenizer keeps any text plain itself.
  [[nodiscard]] std::string as_plain_text(std::string_view text) const;
  [[nodiscard]] View with_plain_questions(View view) const;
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
  [[nodiscard]] std::string read_key() const;
  /// The key is read only now, so that a replay needs none.
  struct Posted {
    std::string reply;
    std::optional<Tokens> tokens;
  };

  Http& http();
  [[nodiscard]] std::size_t token_cap() const;
  [[nodiscard]] std::string body_with(const std::string& fields) const;
  Posted post(const Call& call, const std::string& body);
  /// The reply to a call that the run has not made yet, from the cache or the server.
  std::string obtain(const Call& call, const std::string& key, const std::string& body);
  SpotCheck& spot_check_of(const std::string& origin);
  [[nodiscard]] bool reads_control_tokens() const {
    return !is_checkpoint() && calls_->rules().strict_replies;
  }
  std::string ask_server(const Call& call, const std::string& key, const std::string& body);
  /// Throws an Outage where the server did not read the whole prompt.
  void check_prompt_was_whole(const Call& call, double tokens);
  [[nodiscard]] ChatReply checked_ending(ChatReply reply, const std::string& body) const;
  void account_for(const std::optional<Tokens>& tokens);

  std::string role_;
  Options options_;
  Address address_;
  std::shared_ptr<Calls> calls_;
  std::string revision_;
  /// One of these two is set.
  Endpoint* endpoint_ = nullptr;
  LocalServer* local_ = nullptr;
  std::mutex mutex_;
  std::optional<Http> http_;
  /// By the origin of the cached replies.
  std::map<std::string, SpotCheck> spot_checks_;
  CutPromptCheck cut_prompts_;
};

}  // namespace querist::models
