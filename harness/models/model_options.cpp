#include "harness/models/model_options.hpp"

#include <algorithm>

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
  std::vector<OptionSpec> options{{.name = "temperature",
                                   .type = kAmount,
                                   .fallback = "0",
                                   .about = "Always sent, since servers' defaults differ"},
                                  {.name = "top_p",
                                   .type = kAmount,
                                   .fallback = "1",
                                   .about = "Always sent, since servers' defaults differ"},
                                  {.name = "max_tokens",
                                   .type = kCount,
                                   .fallback = max_tokens,
                                   .about = "The cap on a reply, reasoning included"},
                                  {.name = "thinking",
                                   .fallback = "default",
                                   .about = "The chat template's switch, as Qwen3 has one",
                                   .choices = {"default", "on", "off"}},
                                  prompt_option()};
  std::ranges::copy(server_options(), std::back_inserter(options));
  return options;
}

}  // namespace querist::models
