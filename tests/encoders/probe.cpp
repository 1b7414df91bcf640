// Lets the tests and the race call the encoders. Each line of input is a JSON request, and gets one line
// back.
//
//   {"do": "embed", "texts": ["a cat"], "batch": 8, "threads": 2}
//   {"do": "infer", "texts": [["a cat sleeps", "an animal rests"]]}
//
// The other requests are "fetch", "identity", "text_tokens", "pair_tokens" and "logits".
#include <fmt/ranges.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <ctime>
#include <future>
#include <iostream>

#include "harness/encoders/deberta.hpp"
#include "harness/encoders/encoders.hpp"
#include "harness/encoders/lazy_model.hpp"
#include "harness/encoders/minilm.hpp"
#include "harness/io/json.hpp"

namespace querist::encoders {
namespace {

using Numbers = std::vector<float>;

void print_warning(const std::string& message) { std::cerr << message << '\n'; }

std::size_t count_in(const Json& request, const std::string& key, std::size_t otherwise) {
  return request.has(key) ? static_cast<std::size_t>(request[key].integer()) : otherwise;
}

std::vector<TextPair> pairs_in(const Json& request) {
  std::vector<TextPair> pairs;
  for (const Json& pair : request["texts"].items()) {
    pairs.push_back({pair.texts().at(0), pair.texts().at(1)});
  }
  return pairs;
}

/// Shares the batches out among threads, and replies with the results and the time that they took.
template <typename Input, typename Compute>
std::string in_batches(const Json& request, const std::vector<Input>& inputs, const Compute& compute) {
  const std::size_t batch = count_in(request, "batch", inputs.size());
  std::vector<Numbers> results(inputs.size());
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t at = next.fetch_add(batch); at < inputs.size(); at = next.fetch_add(batch)) {
      std::ranges::move(compute(std::span(inputs).subspan(at, std::min(batch, inputs.size() - at))),
                        &results[at]);
    }
  };
  const auto start = std::chrono::steady_clock::now();
  const std::clock_t cpu_start = std::clock();
  std::vector<std::future<void>> workers(count_in(request, "threads", 1));
  std::ranges::generate(workers, [&] { return std::async(std::launch::async, work); });
  std::ranges::for_each(workers, &std::future<void>::get);
  const double cpu_seconds = static_cast<double>(std::clock() - cpu_start) / CLOCKS_PER_SEC;
  const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
  return fmt::format(R"({{"seconds": {}, "cpu_seconds": {}, "results": {}}})", seconds.count(), cpu_seconds,
                     results);
}

template <typename Model, typename Input>
std::string tokens_of(const Model& model, const std::vector<Input>& inputs) {
  std::vector<Tokens> tokens(inputs.size());
  std::ranges::transform(inputs, tokens.begin(), [&](const Input& input) { return model.tokenize(input); });
  return fmt::format(R"({{"results": {}}})", tokens);
}

class Probe {
 public:
  std::string answer(const Json& request) {
    const std::string action = request["do"].text();
    if (action == "embed") {
      return in_batches(request, request["texts"].texts(), [&](auto texts) { return encoder_.embed(texts); });
    }
    if (action == "infer") {
      return in_batches(request, pairs_in(request), [&](auto pairs) { return probabilities(pairs); });
    }
    if (action == "logits") {
      return in_batches(request, pairs_in(request), [&](auto pairs) { return logits(pairs); });
    }
    if (action == "text_tokens") {
      return tokens_of(minilm_.get(), request["texts"].texts());
    }
    if (action == "pair_tokens") {
      return tokens_of(deberta_.get(), pairs_in(request));
    }
    if (action == "fetch") {
      encoder_.fetch();
      entailment_.fetch();
    } else if (action != "identity") {
      request["do"].fail("there is no such request");
    }
    return fmt::format(R"({{"results": {}}})",
                       json_list({SentenceEncoder::identity(), EntailmentModel::identity()}));
  }

 private:
  [[nodiscard]] std::vector<Numbers> probabilities(std::span<const TextPair> pairs) const {
    std::vector<Numbers> rows;
    for (const Inference& inference : entailment_.infer(pairs)) {
      rows.push_back({inference.contradiction, inference.entailment, inference.neutral});
    }
    return rows;
  }

  std::vector<Numbers> logits(std::span<const TextPair> pairs) {
    std::vector<Numbers> rows;
    for (const TextPair& pair : pairs) {
      const Matrix scores = deberta_.get().logits(std::vector<Tokens>{deberta_.get().tokenize(pair)});
      rows.emplace_back(scores.row(0).begin(), scores.row(0).begin() + 3);
    }
    return rows;
  }

  SentenceEncoder encoder_{print_warning};
  EntailmentModel entailment_{print_warning};
  LazyModel<MiniLm> minilm_{print_warning};
  LazyModel<Deberta> deberta_{print_warning};
};

}  // namespace
}  // namespace querist::encoders

int main() {
  try {
    querist::encoders::Probe probe;
    for (std::string line; std::getline(std::cin, line);) {
      std::cout << probe.answer(querist::Json::parse(line, "the request", std::nullopt)) << '\n'
                << std::flush;
    }
    return 0;
  } catch (const querist::InputError& error) {
    std::cerr << error.what() << '\n';
    return 2;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
