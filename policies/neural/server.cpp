#include "policies/neural/server.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <unistd.h>

#include <iostream>
#include <nlohmann/json.hpp>

#include "harness/io/json_output.hpp"
#include "harness/models/provider.hpp"
#include "metrics/text/unicode.hpp"
#include "policies/neural/model/language_model.hpp"
#include "policies/neural/model/sampler.hpp"
#include "policies/neural/model/scoring.hpp"

namespace querist::neural {
namespace {

void send(const JsonOutput& message) { std::cout << one_line(message) << std::flush; }

void send_choice(std::int64_t id, const JsonOutput& choice, std::size_t read, std::size_t written) {
  const JsonOutput body{{"choices", JsonOutput::array({choice})},
                        {"usage", {{"prompt_tokens", read}, {"completion_tokens", written}}}};
  send({{"id", id}, {"text", compact(body)}});
}

/// Whether a line comes within that time.
bool has_input(int milliseconds) {
  pollfd input{.fd = STDIN_FILENO, .events = POLLIN};
  return std::cin.rdbuf()->in_avail() > 0 || poll(&input, 1, milliseconds) > 0;
}

class Server {
 public:
  void take(const Json& request) {
    const std::int64_t id = request["id"].integer();
    const std::string route = request["route"].text();
    try {
      if (route == "/load") {
        load(request["body"]);
        send({{"id", id}, {"text", model_->warning}});
      } else if (route == "/chat/completions") {
        chat(id, request["body"]);
      } else if (route == "/completions") {
        echo(id, request["body"]["prompt"].text());
      } else {
        throw InputError(
            fmt::format("{} is not supported for a checkpoint; {}", route, checkpoints::kServeInstead));
      }
    } catch (const models::Rejected& rejected) {
      send({{"id", id}, {"kind", "policy"}, {"error", rejected.what()}});
    } catch (const std::runtime_error& error) {
      send({{"id", id}, {"kind", "outage"}, {"error", error.what()}});
    }
  }

  [[nodiscard]] bool is_busy() const { return !echoes_.empty() || (sampler_ && sampler_->is_busy()); }

  void step() {
    if (sampler_ && sampler_->is_busy()) {
      sampler_->step();
    }
    const TokenValues values = log_probabilities(model_->decoder, model_->adapter, echoes_);
    for (std::size_t at = 0; at < echoes_.size(); ++at) {
      Strings spellings;
      for (const Token token : echoes_[at].tokens) {
        spellings.emplace_back(model_->tokenizer.bytes_of(token));
      }
      // The first token follows nothing, so it has no probability.
      JsonOutput numbers = values[at];
      numbers.insert(numbers.begin(), nullptr);
      send_choice(echo_ids_[at], {{"logprobs", {{"tokens", spellings}, {"token_logprobs", numbers}}}},
                  spellings.size(), 0);
    }
    echoes_.clear();
    echo_ids_.clear();
  }

 private:
  // It is located again after it is read, in case it was being written.
  void load(const Json& body) {
    const auto locate = [&] {
      checkpoints::Checkpoint found = checkpoints::locate(body["model"].text(), [](const std::string&) {});
      if (found.identity != body["identity"].text()) {
        throw InputError(fmt::format("{} is not the checkpoint {}; its files have changed",
                                     quote(body["model"].text()), body["identity"].text()));
      }
      return found;
    };
    model_.emplace(locate(),
                   Placement{.device = body["device"].text(), .prefers_bf16 = body["bf16"].boolean()});
    locate();
    if (body["chats"].boolean()) {
      format();
    }
  }

  /// A model that only scores text needs no chat template.
  const ChatFormat& format() {
    return format_ ? *format_ : format_.emplace(model_->checkpoint, model_->tokenizer);
  }

  void chat(std::int64_t id, const Json& body) {
    std::vector<models::Message> messages;
    for (const Json& message : body["messages"].items()) {
      messages.push_back({.role = message["role"].text(), .content = message["content"].text()});
    }
    const std::optional<Json> switches = body.find("chat_template_kwargs");
    Sampling request{
        .prompt = format().prompt(
            messages, switches ? std::optional((*switches)["enable_thinking"].boolean()) : std::nullopt),
        .max_tokens = static_cast<std::size_t>(body["max_tokens"].integer()),
        .temperature = body["temperature"].number(),
        .top_p = body["top_p"].number()};
    request.seed = seed_for(request.prompt, body["seed"].dump());
    const std::size_t read = request.prompt.size();
    model_->check_fits(read + 1);
    if (!sampler_) {
      sampler_.emplace(model_->decoder, model_->adapter, format().stops());
    }
    const Tokens prompt = request.prompt;
    sampler_->add(std::move(request), [this, id, prompt](const Completion& completion) {
      send_choice(
          id,
          {{"message", {{"role", "assistant"}, {"content", format_->text_of(prompt, completion.tokens)}}},
           {"finish_reason", completion.truncated ? "length" : "stop"}},
          prompt.size(), completion.tokens.size());
    });
  }

  void echo(std::int64_t id, const std::string& text) {
    Tokens tokens = model_->tokenizer.encode_from_start(text);
    model_->check_fits(tokens.size());
    echoes_.push_back({.tokens = std::move(tokens)});
    echo_ids_.push_back(id);
  }

  std::optional<LanguageModel> model_;
  std::optional<ChatFormat> format_;
  std::optional<Sampler> sampler_;
  std::vector<Sequence> echoes_;
  std::vector<std::int64_t> echo_ids_;
};

}  // namespace

void serve() {
  std::ios::sync_with_stdio(false);
  std::string line;
  std::getline(std::cin, line);
  send({{"type", "hello"}, {"protocol", 1}, {"name", "querist-neural"}});
  Server server;
  while (true) {
    // Requests that are sent together should share their first step, so an idle server waits for stragglers.
    const int timeout = server.is_busy() ? 0 : 2;
    while (!server.is_busy() || has_input(timeout)) {
      if (!std::getline(std::cin, line)) {
        return;
      }
      server.take(Json::parse({.name = "a request", .text = line}));
    }
    server.step();
  }
}

}  // namespace querist::neural
