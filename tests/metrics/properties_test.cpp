// Seeded random texts, against the textbook forms of the fast algorithms.
#include <catch2/catch_test_macros.hpp>
#include <map>

#include "harness/core/random.hpp"
#include "metrics/text/bleu.hpp"
#include "metrics/text/ngrams.hpp"
#include "metrics/text/rouge.hpp"
#include "metrics/text/unicode.hpp"

namespace querist {
namespace {

/// Few words, so that long n-grams repeat; some differ only in the middle or in length.
Strings random_words(Random& random) {
  const Strings words{"a", "b", "abcdefg", "abcdefgh", "abcdefghh", "aaaaaaaa1aaaaaaaa", "aaaaaaaa2aaaaaaaa"};
  const std::size_t kinds = 1 + random.below(words.size());
  Strings text(random.below(random.below(2) == 0 ? 8 : 150));
  std::ranges::generate(text, [&] { return words[random.below(kinds)]; });
  return text;
}

std::map<Strings, double> counted_ngrams(const Strings& words, std::ptrdiff_t order) {
  std::map<Strings, double> counts;
  for (auto first = words.begin(); words.end() - first >= order; ++first) {
    ++counts[Strings(first, first + order)];
  }
  return counts;
}

std::size_t lcs_by_table(const Strings& left, const Strings& right) {
  std::vector table(left.size() + 1, std::vector<std::size_t>(right.size() + 1));
  for (std::size_t i = 0; i < left.size(); ++i) {
    for (std::size_t j = 0; j < right.size(); ++j) {
      table[i + 1][j + 1] =
          left[i] == right[j] ? table[i][j] + 1 : std::max(table[i][j + 1], table[i + 1][j]);
    }
  }
  return table.back().back();
}

}  // namespace

TEST_CASE("BLEU's matches are those of counting every n-gram") {
  Random random("bleu");
  for (int round = 0; round < 200; ++round) {
    const std::array texts{random_words(random), random_words(random), random_words(random)};
    const auto statistics =
        bleu_statistics(join(texts[0], " "), Strings{join(texts[1], " "), join(texts[2], "\t")});
    for (std::ptrdiff_t order = 1; order <= 4; ++order) {
      auto first = counted_ngrams(texts[1], order);
      auto second = counted_ngrams(texts[2], order);
      double matches = 0;
      for (const auto& [gram, count] : counted_ngrams(texts[0], order)) {
        matches += std::min(count, std::max(first[gram], second[gram]));
      }
      REQUIRE(statistics[static_cast<std::size_t>(1 + order)] == matches);
    }
  }
}

TEST_CASE("ROUGE-L is that of the whole table, is symmetric, and is ROUGE-Lsum on one line") {
  Random random("rouge");
  for (int round = 0; round < 200; ++round) {
    const Strings left = random_words(random);
    const Strings right = random_words(random);
    const std::string prediction = join(left, " ");
    const std::string reference = join(right, ", ");
    const auto scores = rouge_1_2_l(prediction, Strings{reference});
    REQUIRE(scores[2] == f_measure(lcs_by_table(left, right), left.size(), right.size()));
    REQUIRE(scores == rouge_1_2_l(reference, Strings{prediction}));
    REQUIRE(scores[2] == rouge(Rouge::kLsum, prediction, Strings{reference}));
    REQUIRE(scores[2] <= scores[0]);
  }
}

}  // namespace querist
