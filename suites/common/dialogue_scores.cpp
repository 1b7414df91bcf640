#include "suites/common/dialogue_scores.hpp"

#include <set>

#include "metrics/answers/normalize.hpp"
#include "metrics/text/unicode.hpp"

namespace querist {

void add_dialogue_scores(Scores& scores, const Episode& episode) {
  double question_words = 0;
  double reply_words = 0;
  double repeated = 0;
  std::set<std::string> questions;
  std::set<std::size_t> details;
  for (std::size_t turn = 0; turn < episode.dialogue.size(); ++turn) {
    const Exchange& exchange = episode.dialogue[turn];
    question_words += static_cast<double>(split_words(exchange.question).size());
    reply_words += static_cast<double>(split_words(exchange.reply).size());
    const std::optional<std::size_t> detail = episode.addressed.at(turn);
    const bool new_wording = questions.insert(normalize_answer(exchange.question)).second;
    const bool new_reply = !detail || details.insert(*detail).second;
    repeated += new_wording && new_reply ? 0 : 1;
  }
  scores.values["question_words"] = question_words;
  scores.values["reply_words"] = reply_words;
  scores.values["words"] = question_words + reply_words;
  scores.values["repeated_questions"] = repeated;
}

}  // namespace querist
