#include "policies/neural/text/chat_format.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "metrics/text/unicode.hpp"
#include "policies/neural/jinja/lexer.hpp"

namespace querist::neural {
namespace {

Json optional_file(const checkpoints::Checkpoint& checkpoint, const std::string& name) {
  const auto path = checkpoint.find(name);
  return Json::parse(path ? read_document(*path) : Document{.text = "{}"});
}

/// Older files hold a list of named templates.
std::string template_in(const Json& config) {
  const std::optional<Json> found = config.find("chat_template");
  if (!found || !found->is_list()) {
    return found ? found->text() : "";
  }
  for (const Json& named : found->items()) {
    if (named["name"].text() == "default") {
      return named["template"].text();
    }
  }
  return "";
}

}  // namespace

ChatFormat::ChatFormat(const checkpoints::Checkpoint& checkpoint, const Tokenizer& tokenizer)
    : tokenizer_(&tokenizer) {
  const Json config = optional_file(checkpoint, "tokenizer_config.json");
  auto own_file = checkpoint.find("chat_template.jinja");
  const auto config_file = checkpoint.find("tokenizer_config.json");
  // An adapter's template goes before its base's, in whichever file it stands.
  if (own_file && own_file->parent_path() != checkpoint.adapter && config_file &&
      config_file->parent_path() == checkpoint.adapter && !template_in(config).empty()) {
    own_file.reset();
  }
  origin_ = own_file.value_or(config_file.value_or(checkpoint.base));
  const std::string source = own_file ? read_document(*own_file).text : template_in(config);
  const bool is_chatml = contains(source, "<|im_start|>");
  const std::optional<Token> end_of_turn = tokenizer.find_added(is_chatml ? "<|im_end|>" : "<|eot_id|>");
  if (!end_of_turn || (!is_chatml && !contains(source, "<|start_header_id|>"))) {
    fail(source.empty()
             ? "there is none"
             : "it is of neither the ChatML nor the Llama 3 family, or the tokenizer lacks its tokens");
  }
  try {
    template_ = jinja::parse_template(source);
  } catch (const jinja::TemplateError& error) {
    fail(error.what());
  }

  for (const Json& file : {optional_file(checkpoint, "special_tokens_map.json"), config}) {
    for (const char* name : {"bos_token", "eos_token", "pad_token", "unk_token"}) {
      if (const std::optional<Json> token = file.find(name)) {
        named_tokens_[name] = (token->is_object() ? (*token)["content"] : *token).text();
      }
    }
  }
  stops_ = {*end_of_turn};
  const char* settings = checkpoint.find("generation_config.json") ? "generation_config.json" : "config.json";
  const std::optional<Json> ends = optional_file(checkpoint, settings).find("eos_token_id");
  if (ends && ends->is_list()) {
    std::ranges::transform(ends->items(), std::back_inserter(stops_), &Json::integer);
  } else if (ends) {
    stops_.push_back(ends->integer());
  }
}

void ChatFormat::fail(const std::string& cause) const {
  throw InputError(fmt::format("{}: the chat template is not supported: {}; {}", origin_, cause,
                               checkpoints::kServeInstead));
}

// strftime_now is left undefined, so that Llama 3.2's template falls back on its fixed date.
std::string ChatFormat::render(const std::vector<models::Message>& messages,
                               std::optional<bool> thinking) const {
  jinja::Value variables{{"add_generation_prompt", true}, {"tools", nullptr}, {"documents", nullptr}};
  variables.update(named_tokens_);
  for (const models::Message& message : messages) {
    variables["messages"].push_back({{"role", message.role}, {"content", message.content}});
  }
  if (thinking) {
    variables["enable_thinking"] = *thinking;
  }
  try {
    return template_(variables);
  } catch (const jinja::TemplateError& error) {
    fail(error.what());
  }
}

Tokens ChatFormat::prompt(std::vector<models::Message> messages, std::optional<bool> thinking) const {
  for (models::Message& message : messages) {
    message.content = tokenizer_->escape_special_tokens(std::move(message.content));
  }
  return tokenizer_->encode(render(messages, thinking));
}

std::string ChatFormat::text_of(const Tokens& prompt, const Tokens& reply) const {
  const std::string opening =
      tokenizer_->decode(std::span(prompt).last(std::min<std::size_t>(prompt.size(), 8)));
  const bool is_ended = !reply.empty() && std::ranges::find(stops_, reply.back()) != stops_.end();
  return (opening.ends_with("assistant\n<think>\n") ? "<think>" : "") +
         tokenizer_->decode(std::span(reply).first(reply.size() - (is_ended ? 1 : 0)));
}

Tokens ChatFormat::reply(const std::string& text) const {
  Tokens tokens = tokenizer_->encode(tokenizer_->escape_special_tokens(text));
  tokens.push_back(stops_.front());
  return tokens;
}

}  // namespace querist::neural
