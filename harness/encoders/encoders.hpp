#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "harness/core/errors.hpp"

// Two small pretrained models that read English: one embeds texts, and one judges entailment. The semantic
// user and judge (simulators/semantic) are built on them. The rest of this folder is their implementation.
//
//   const SentenceEncoder encoder(warn);
//   const std::vector<Embedding> found = encoder.embed(std::vector<std::string>{"a red car", "a lorry"});
//   const float cosine = similarity(found[0], found[1]);
//
// Many threads may call one object at once, and each call computes on its own thread. A result has the same
// bits in every batch and on every x86-64 processor.
namespace querist::encoders {

/// A vector of unit length.
using Embedding = std::vector<float>;

/// The cosine of the angle between two embeddings.
float similarity(const Embedding& first, const Embedding& second);

/// Turns texts into embeddings with all-MiniLM-L6-v2. It reads the first 256 tokens of each.
class SentenceEncoder {
 public:
  /// Touches no file and no network. `warn` is told of a download.
  explicit SentenceEncoder(Warn warn);

  /// The model's name, revision and checksums.
  static std::string identity();
  /// Downloads the files that are missing, but does not load them. Every failure is an
  /// InputError.
  void fetch() const;
  /// Returns an embedding for each text. The first text that is embedded fetches and loads the model. Recent
  /// results are cached.
  [[nodiscard]] std::vector<Embedding> embed(std::span<const std::string> texts) const;

 private:
  struct State;

  /// Copies of an encoder share one model and one cache.
  std::shared_ptr<State> state_;
};

struct TextPair {
  std::string premise;
  std::string hypothesis;
};

/// The probabilities that the premise implies the hypothesis, leaves it open, and rules it out.
struct Inference {
  float entailment;
  float neutral;
  float contradiction;
};

/// Judges pairs of texts with nli-deberta-v3-xsmall. A pair is cut to 512 tokens, the longer text first.
/// The members behave as SentenceEncoder's do.
class EntailmentModel {
 public:
  explicit EntailmentModel(Warn warn);

  static std::string identity();
  void fetch() const;
  [[nodiscard]] std::vector<Inference> infer(std::span<const TextPair> pairs) const;

 private:
  struct State;

  std::shared_ptr<State> state_;
};

}  // namespace querist::encoders
