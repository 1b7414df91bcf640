#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "harness/encoders/encoders.hpp"
#include "harness/text/words.hpp"

// The words that carry a text's meaning, and how alike two of them are. Any change under semantic/ that
// moves a reply or a verdict needs a new revision of the user or the judge.
namespace querist::semantic {

/// The two pretrained models. All the users and judges of a process share them, and so share their caches.
struct Encoders {
  explicit Encoders(const Warn& notify) : sentences(notify), entailment(notify) {}

  [[nodiscard]] static std::string identity();
  void fetch() const;

  /// The cosine of the text with each of the others.
  [[nodiscard]] std::vector<double> similarities(const std::string& text,
                                                 std::span<const std::string> others) const;
  [[nodiscard]] encoders::Inference infer(const std::string& premise, const std::string& hypothesis) const;

  encoders::SentenceEncoder sentences;
  encoders::EntailmentModel entailment;
};

/// Whether the word is a term: one that says what a question is about, unlike "wondering", "category" or
/// "information".
bool is_term(const Word& word);

/// Whether the word asks for one of several kinds: "which", "type", "category".
bool asks_for_kind(const Word& word);

struct Term {
  Word word;
  encoders::Embedding embedding;
};

using Terms = std::vector<Term>;

/// The words with their embeddings, each stem once.
Terms embed_terms(const Encoders& models, std::span<const Word> words);

/// The closest of some terms to a wanted one.
struct Match {
  /// 1 for the same stem, less for a synonym, and 0 for an unrelated word or a rival value ("red", "blue").
  double likeness = 0;
  std::string word;
};

Match closest(const Term& wanted, const Terms& among);

/// Returns the mean, over `wanted`, of each term's likeness to its closest in `among`. It is 0 if `wanted` is
/// empty.
double coverage(const Terms& wanted, const Terms& among);

/// The words that pass the test, in their order.
template <typename Test>
Words words_where(std::span<const Word> words, Test test) {
  Words kept;
  for (const Word& word : words) {
    if (test(word)) {
      kept.push_back(word);
    }
  }
  return kept;
}

/// Whether any of the words is in the space-separated list.
bool has_any(std::span<const Word> words, std::string_view list);

/// The words as they are spelt, with spaces between them.
std::string spelled(std::span<const Word> words);

bool is_negative(std::span<const Word> words);

}  // namespace querist::semantic
