#include "harness/encoders/encoders.hpp"

#include <unordered_map>

#include "harness/core/hash.hpp"
#include "harness/core/memo.hpp"
#include "harness/encoders/deberta.hpp"
#include "harness/encoders/layers.hpp"
#include "harness/encoders/lazy_model.hpp"
#include "harness/encoders/minilm.hpp"

namespace querist::encoders {
namespace {

/// The memos take at most about 170 MB and 80 MB.
constexpr std::size_t kRememberedEmbeddings = 100'000;
constexpr std::size_t kRememberedInferences = 500'000;

/// Texts go through a model in groups of about this many tokens, which bounds the memory of a call.
constexpr std::size_t kTokensInGroup = 512;

/// A hash keeps the size of a memo's entry independent of the length of its text.
std::string memo_key(const std::string& text) { return sha256(text); }
std::string memo_key(const TextPair& pair) { return Digest().add(pair.premise).add(pair.hypothesis).hex(); }

/// Takes each result from the memo, or else computes it, once however often its input is repeated.
template <typename Model, typename Input, typename Result>
std::vector<Result> recall_or_compute(LazyModel<Model>& model, Memo<Result>& memo,
                                      std::span<const Input> inputs) {
  std::vector<Result> results(inputs.size());
  std::unordered_map<std::string, std::vector<std::size_t>> places_of_missing;
  for (std::size_t at = 0; at < inputs.size(); ++at) {
    const std::string key = memo_key(inputs[at]);
    if (std::optional<Result> known = memo.find(key)) {
      results[at] = std::move(*known);
    } else {
      places_of_missing[key].push_back(at);
    }
  }
  for (auto next = places_of_missing.begin(); next != places_of_missing.end();) {
    auto missing = next;
    std::vector<Tokens> group;
    for (std::size_t tokens = 0; next != places_of_missing.end() && tokens < kTokensInGroup; ++next) {
      group.push_back(model.get().tokenize(inputs[next->second.front()]));
      tokens += group.back().size();
    }
    for (const Result& result : model.get().run(group)) {
      const auto& [key, places] = *missing++;
      memo.remember(key, result);
      for (const std::size_t at : places) {
        results[at] = result;
      }
    }
  }
  return results;
}

}  // namespace

float similarity(const Embedding& first, const Embedding& second) {
  if (first.size() != second.size()) {
    throw std::invalid_argument("the two embeddings differ in length");
  }
  return dot_product(first, second);
}

struct SentenceEncoder::State {
  explicit State(Warn warn) : model(std::move(warn)) {}

  LazyModel<MiniLm> model;
  Memo<Embedding> memo{kRememberedEmbeddings};
};

SentenceEncoder::SentenceEncoder(Warn warn) : state_(std::make_shared<State>(std::move(warn))) {}

std::string SentenceEncoder::identity() { return identity_of(MiniLm::pinned()); }

void SentenceEncoder::fetch() const { state_->model.fetch(); }

std::vector<Embedding> SentenceEncoder::embed(std::span<const std::string> texts) const {
  return recall_or_compute(state_->model, state_->memo, texts);
}

struct EntailmentModel::State {
  explicit State(Warn warn) : model(std::move(warn)) {}

  LazyModel<Deberta> model;
  Memo<Inference> memo{kRememberedInferences};
};

EntailmentModel::EntailmentModel(Warn warn) : state_(std::make_shared<State>(std::move(warn))) {}

std::string EntailmentModel::identity() { return identity_of(Deberta::pinned()); }

void EntailmentModel::fetch() const { state_->model.fetch(); }

std::vector<Inference> EntailmentModel::infer(std::span<const TextPair> pairs) const {
  return recall_or_compute(state_->model, state_->memo, pairs);
}

}  // namespace querist::encoders
