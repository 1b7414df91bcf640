// Lays the decoder's parts open to the tests and the benchmark, which hold them against transformers.
// Usage: querist_probe REQUEST.json
// With no argument, it answers each line of its input with a line, until a request fails.

#include <ATen/core/Tensor.h>
#include <ATen/core/grad_mode.h>
#include <fmt/ranges.h>

#include <chrono>
#include <iostream>
#include <numeric>
#include <ranges>

#include "metrics/text/unicode.hpp"
#include "policies/neural/model/language_model.hpp"
#include "policies/neural/model/runtime.hpp"
#include "policies/neural/model/safetensors.hpp"
#include "policies/neural/model/sampler.hpp"
#include "policies/neural/training/objective.hpp"
#include "policies/neural/training/optimizer.hpp"

namespace querist::neural {
namespace {

template <typename Read>
auto list_of(const Json& list, Read read) {
  std::vector<std::invoke_result_t<Read, const Json&>> values;
  std::ranges::transform(list.items(), std::back_inserter(values), read);
  return values;
}

Tokens tokens_of(const Json& list) { return list_of(list, &Json::integer); }
std::vector<double> numbers_of(const Json& list) { return list_of(list, &Json::number); }
double number_or(const Json& object, const std::string& key, double fallback) {
  return object.find(key) ? object[key].number() : fallback;
}
std::size_t count_or(const Json& object, const std::string& key, double fallback) {
  return static_cast<std::size_t>(number_or(object, key, fallback));
}

checkpoints::Checkpoint checkpoint_of(const Json& request) {
  return checkpoints::locate(request["model"].text(), [](const std::string&) {});
}

double seconds_of(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

std::string tokenize(const Json& request) {
  const Tokenizer tokenizer(read_document(request["tokenizer"].text()));
  return fmt::format(
      "{}", list_of(request["texts"], [&](const Json& text) { return tokenizer.encode(text.text()); }));
}

std::string decode_all(const Json& request) {
  const Tokenizer tokenizer(read_document(request["tokenizer"].text()));
  return json_list(
      list_of(request["tokens"], [&](const Json& list) { return tokenizer.decode(tokens_of(list)); }));
}

std::string render(const Json& request) {
  const checkpoints::Checkpoint checkpoint = checkpoint_of(request);
  const Tokenizer tokenizer(read_document(*checkpoint.find("tokenizer.json")));
  const ChatFormat format(checkpoint, tokenizer);
  const Strings chats = list_of(request["chats"], [&](const Json& chat) {
    const auto messages = list_of(chat["messages"], [](const Json& one) {
      return models::Message{one["role"].text(), one["content"].text()};
    });
    const auto thinking = chat.find("thinking") ? std::optional(chat["thinking"].boolean()) : std::nullopt;
    const Tokens prompt = format.prompt(messages, thinking);
    const std::string reply =
        chat.has("reply") ? fmt::format(R"(,"reply":{})", format.reply(prompt, chat["reply"].text())) : "";
    return fmt::format(R"({{"text":{},"tokens":{}{}}})", json_text(format.render(messages, thinking)), prompt,
                       reply);
  });
  return "[" + join(chats, ",") + "]";
}

std::string logits(const LanguageModel& model, const Json& request) {
  const at::NoGradGuard no_gradients;
  Chain chain{.tokens = tokens_of(request["tokens"])};
  chain.path.resize(chain.tokens.size());
  std::iota(chain.path.begin(), chain.path.end(), 0);
  const Layout layout = model.decoder.lay_out({&chain, 1});
  at::Tensor rows = model.decoder.embed(layout);
  for (std::size_t layer = 0; layer < model.decoder.config().layers; ++layer) {
    rows = model.decoder.layer(layer, rows, layout, model.adapter.factors(model.decoder, layer));
  }
  write_tensors(request["out"].text(), {"logits"}, {model.decoder.logits(rows)}, {});
  return "null";
}

std::string generate(const LanguageModel& model, const Json& request) {
  const std::vector<Tokens> prompts = list_of(request["prompts"], tokens_of);
  std::vector<Tokens> replies(prompts.size());
  std::vector<std::vector<float>> drawn(prompts.size());
  SamplerCounts counts;
  std::size_t preemptions = 0;
  std::vector<double> seconds;
  while (seconds.size() < count_or(request, "rounds", 1)) {
    seconds.push_back(seconds_of([&] {
      Sampler sampler(model.decoder, model.adapter, tokens_of(request["stops"]),
                      count_or(request, "cache", 0));
      for (std::size_t at = 0; at < prompts.size(); ++at) {
        sampler.add({.prompt = prompts[at],
                     .max_tokens = count_or(request, "max_tokens", 1),
                     .temperature = number_or(request, "temperature", 0),
                     .top_p = number_or(request, "top_p", 1),
                     .seed = at},
                    [&, at](Completion done) {
                      replies[at] = std::move(done.tokens);
                      drawn[at] = std::move(done.log_probabilities);
                      preemptions += done.preemptions;
                    });
      }
      for (std::size_t left = count_or(request, "steps", 1e9); left > 0 && sampler.is_busy(); --left) {
        sampler.step();
      }
      counts = sampler.counts();
    }));
  }
  return fmt::format(
      R"({{"replies":{},"drawn":{},"computed":{},"most_active":{},"preemptions":{},"seconds":{}}})", replies,
      drawn, counts.computed, counts.most_active, preemptions, seconds);
}

Rollout rollout_of(const Json& rollout) {
  return {.calls = list_of(rollout["calls"],
                           [](const Json& call) {
                             const std::vector<double> drawn =
                                 call.has("drawn") ? numbers_of(call["drawn"]) : std::vector<double>{};
                             return Call{.sequence = {.tokens = tokens_of(call["tokens"]),
                                                      .first = count_or(call, "first", 1),
                                                      .drawn = {drawn.begin(), drawn.end()}},
                                         .turn = count_or(call, "turn", 0)};
                           }),
          .reward = rollout.find("reward") ? std::optional(rollout["reward"].number()) : std::nullopt,
          .gains = rollout.find("gains") ? numbers_of(rollout["gains"]) : std::vector<double>{}};
}

Batch batch_of(const Json& request) {
  const std::vector<Group> groups =
      list_of(request["groups"], [](const Json& group) { return list_of(group, rollout_of); });
  if (!request.has("supervised")) {
    return weigh(groups, {.standardizes = request.has("standardizes"),
                          .gain_weight = number_or(request, "gain_weight", 0)});
  }
  Batch batch;
  for (const Rollout& rollout : std::views::join(groups)) {
    std::ranges::transform(rollout.calls, std::back_inserter(batch.sequences), &Call::sequence);
  }
  return batch;
}

/// Writes the first gradient, and the adapter after so many updates.
std::string learn(const LanguageModel& model, const Json& request) {
  const Batch batch = batch_of(request);
  const Scoring scoring{.temperature = number_or(request, "temperature", 1),
                        .pack_tokens = count_or(request, "pack_tokens", 2048),
                        .checkpoints_activations = request.has("checkpoints")};
  Objective objective{.clip = number_or(request, "clip", 0),
                      .kl_weight = number_or(request, "kl", 0),
                      .averages_replies = request.has("averages_replies"),
                      .importance_cap = number_or(request, "importance_cap", 0)};
  const Adapter none;
  const TokenValues under_base = request.has("clip") || request.has("kl")
                                     ? log_probabilities(model.decoder, none, batch.sequences, scoring)
                                     : TokenValues{};
  objective.sampled = request.has("clip") ? under_base : TokenValues{};
  objective.anchor = request.has("kl") ? under_base : TokenValues{};

  const std::filesystem::path out = request["out"].text();
  Optimizer optimizer(model.adapter, none);
  std::vector<double> losses;
  std::vector<double> seconds;
  while (losses.size() < count_or(request, "updates", 1)) {
    seconds.push_back(seconds_of([&] {
      losses.push_back(compute_gradient(model.decoder, model.adapter, batch, objective, scoring).value);
      if (losses.size() == 1) {
        std::vector<at::Tensor> gradients;
        std::ranges::transform(model.adapter.parameters(), std::back_inserter(gradients),
                               [](const at::Tensor& one) { return one.grad(); });
        write_tensors(out / "gradient.safetensors", model.adapter.names(), gradients, {});
      }
      optimizer.update({.learning_rate = number_or(request, "learning_rate", 1e-4),
                        .weight_decay = number_or(request, "weight_decay", 0),
                        .max_gradient_norm = number_or(request, "max_gradient_norm", 1),
                        .beta1 = number_or(request, "beta1", 0.9),
                        .beta2 = number_or(request, "beta2", 0.999),
                        .epsilon = number_or(request, "epsilon", 1e-8)});
    }));
  }
  model.adapter.write(out, model.checkpoint);
  return fmt::format(R"({{"losses":{},"seconds":{}}})", losses, seconds);
}

std::string answer(const Json& request) {
  const std::string action = request["action"].text();
  start_runtime(static_cast<int>(count_or(request, "threads", 1)));
  const std::map<std::string, decltype(&render)> on_text{
      {"tokenize", tokenize}, {"decode", decode_all}, {"render", render}};
  if (on_text.contains(action)) {
    return on_text.at(action)(request);
  }
  const std::map<std::string, decltype(&learn)> actions{
      {"logits", logits}, {"generate", generate}, {"learn", learn}};
  return actions.at(action)(
      LanguageModel(checkpoint_of(request), {.device = "cpu", .forces_bf16 = request.has("bf16")}), request);
}

}  // namespace
}  // namespace querist::neural

int main(int argc, char** argv) try {
  const auto reply_to = [](const querist::Document& request) {
    std::cout << querist::neural::answer(querist::Json::parse(request)) << '\n' << std::flush;
  };
  if (argc > 1) {
    reply_to(querist::read_document(argv[1]));
  }
  for (std::string line; argc == 1 && std::getline(std::cin, line);) {
    reply_to({.name = "a request", .text = line});
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
