#include "harness/models/model_options.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "harness/core/errors.hpp"
#include "harness/io/json.hpp"
#include "harness/text/words.hpp"

namespace querist::models {

std::vector<OptionSpec> server_options() {
  using enum OptionSpec::Type;
  return {{.name = "revision",
           .type = kText,
           .about = "Names the served weights; only then are replies reused across runs. A checkpoint's is "
                    "its content"},
          {.name = "device",
           .type = kText,
           .fallback = "auto",
           .about = "Where a checkpoint runs: cpu, cuda or cuda:N",
           .operational = true},
          {.name = "dialect",
           .fallback = "auto",
           .about = "Whose request fields to send; auto goes by the address",
           .choices = {"auto", "openai", "gemini", "other"},
           .operational = true},
          {.name = "api_key_env",
           .type = kText,
           .about = "The environment variable that holds the key",
           .operational = true},
          {.name = "timeout",
           .type = kAmount,
           .fallback = "600",
           .about = "Seconds for a call",
           .operational = true},
          {.name = "retries",
           .type = kCount,
           .fallback = "7",
           .about = "Further tries of a call that may yet pass",
           .operational = true},
          {.name = "input_price", .type = kText, .about = "For a million tokens", .operational = true},
          {.name = "output_price", .type = kText, .about = "For a million tokens", .operational = true}};
}

OptionSpec prompt_option() {
  return {.name = "prompt",
          .type = OptionSpec::Type::kText,
          .about = "A file to use in place of the built-in prompt",
          .operational = true};
}

std::vector<OptionSpec> model_options(const std::string& max_tokens) {
  using enum OptionSpec::Type;
  std::vector<OptionSpec> options{
      {.name = "temperature",
       .type = kAmount,
       .fallback = "0",
       .about = "Sent to every server that takes it, since their defaults differ"},
      {.name = "top_p",
       .type = kAmount,
       .fallback = "1",
       .about = "Sent to every server that takes it, since their defaults differ"},
      {.name = "max_tokens",
       .type = kCount,
       .fallback = max_tokens,
       .about = "The cap on a reply, reasoning included"},
      {.name = "thinking",
       .fallback = "default",
       .about = "Turns a model's reasoning on or off, where it has such a switch",
       .choices = {"default", "on", "off"}},
      {.name = "reasoning_effort", .type = kText, .about = "Sent as it is, such as none, low or high"},
      {.name = "extra",
       .type = kText,
       .about = "Further fields for each request, as a JSON object; null removes one"},
      {.name = "precision",
       .type = kText,
       .about = "bf16 makes a checkpoint faster on a processor that has bf16 instructions"},
      prompt_option()};
  std::ranges::copy(server_options(), std::back_inserter(options));
  return options;
}

JsonOutput extra_fields(const std::string& role, const Options& options) {
  if (!options.values().contains("extra") || options.text("extra").empty()) {
    return JsonOutput::object();
  }
  const Json given = Json::parse({.name = role + ".extra", .text = options.text("extra")});
  for (const auto& [name, value] : given.members()) {
    if (is_one_of(name, "model messages stream tools n")) {
      value.fail("Querist depends on this field, so it cannot be changed");
    }
    // The run's record of an option would be false if its field could be set here.
    const std::string option = name == "max_completion_tokens" ? "max_tokens" : name;
    if (!value.is_null() && is_one_of(option, "temperature top_p max_tokens reasoning_effort")) {
      value.fail(fmt::format("set this with the option {}.{}", role, option));
    }
  }
  return JsonOutput::parse(given.dump());
}

bool is_in_bf16(const Options& options) {
  return options.values().contains("precision") && options.text("precision") == "bf16";
}

void check_checkpoint_options(const std::string& role, const Options& options) {
  for (const auto& [name, value] : options.values()) {
    if ((is_one_of(name, "extra reasoning_effort") && !value.empty()) ||
        (name == "format" && value == "tools")) {
      throw InputError(
          fmt::format("{}.{}={} needs a served model; serve this checkpoint, as with llama-server or vLLM, "
                      "and give NAME@URL",
                      role, name, value));
    }
    if (name == "precision" && !value.empty() && value != "bf16") {
      throw InputError(fmt::format("{}.precision is bf16 or unset, not {}", role, quote(value)));
    }
  }
}

}  // namespace querist::models
