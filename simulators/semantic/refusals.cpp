#include "simulators/semantic/refusals.hpp"

#include <algorithm>

#include "harness/core/numbers.hpp"
#include "harness/core/replies.hpp"
#include "simulators/semantic/grammar.hpp"
#include "simulators/semantic/terms.hpp"

namespace querist::semantic {
namespace {

constexpr std::size_t kMostWords = 150;

bool adds_term(const Words& question, const Words& text) {
  const Stems known = content_stems(text);
  return std::ranges::any_of(question,
                             [&](const Word& word) { return is_term(word) && !known.contains(word.stem); });
}

/// Whether the question brings no term of its own, and keeps most of the request's words.
bool echoes(const Words& question, const Words& request) {
  if (adds_term(question, request)) {
    return false;
  }
  const auto kept = std::ranges::count_if(request, [&](const Word& word) {
    return is_one_of(word.text, "a an the") || std::ranges::count(question, word.stem, &Word::stem) > 0;
  });
  return ratio(kept, request.size()) > 0.75;
}

/// Whether most of the question's words are copied from the text, in runs of five or more.
bool recites(const Words& question, const Words& text) {
  constexpr std::size_t kRun = 5;
  std::vector<bool> is_quoted(question.size());
  for (std::size_t at = 0; at + kRun <= question.size(); ++at) {
    if (!std::ranges::search(text, std::span(question).subspan(at, kRun), {}, &Word::text, &Word::text)
             .empty()) {
      std::fill_n(is_quoted.begin() + static_cast<std::ptrdiff_t>(at), kRun, true);
    }
  }
  return ratio(std::count(is_quoted.begin(), is_quoted.end(), true), question.size()) > 0.7;
}

bool wants_everything(const Words& words) {
  const auto is_vague = [](const Word& word) {
    return is_one_of(
        word.text,
        "all else more other further additional detail details everything context whole full rest add");
  };
  const auto is_demand = [](const Word& first, const Word& second) {
    return is_one_of(first.text, "me about know describe list share") && second.text == "everything";
  };
  return std::ranges::adjacent_find(words, is_demand) != words.end() ||
         (std::ranges::any_of(words, is_vague) && std::ranges::all_of(words_where(words, is_term), is_vague));
}

Reply be_specific(std::string why) {
  return {.text = std::string(kBeSpecific), .why = "refused: " + std::move(why)};
}

}  // namespace

std::optional<Reply> refusal_of(const Question& question, const Prompt& prompt) {
  if (question.form == Form::kStatement) {
    return Reply{.text = std::string(kGoAhead),
                 .why = "refused: it is a statement or a sign-off, and asks nothing"};
  }
  if (question.sentences > kMostQuestions || question.words.size() > kMostWords) {
    return be_specific("it is more than three questions, or more than 150 words");
  }
  const Words request = words_of(prompt.request);
  if (pronoun_asked_back(question.words, request) != nullptr) {
    return std::nullopt;
  }
  // "Where it starts or where it ends?" makes a choice of the request's own words.
  const bool adds_choice =
      question.form == Form::kChoice && !has_any(request, "or") && question.turn.size() <= kMostWords;
  if (!adds_choice && (echoes(question.words, request) || echoes(question.turn, request))) {
    return be_specific("it repeats the request");
  }
  if (is_word_list(question)) {
    return be_specific("it is a keyword or a list of words, and not a question");
  }
  // A choice may quote its options, and a question that adds a word may quote what it asks about.
  for (const Words& text : {request, words_of(prompt.context)}) {
    if (!adds_choice && !adds_term(question.words, text) &&
        (recites(question.words, text) || recites(question.turn, text))) {
      return be_specific("it reads the request or the context aloud");
    }
  }
  if (wants_everything(question.words)) {
    return be_specific("it asks for everything, and names nothing");
  }
  return std::nullopt;
}

}  // namespace querist::semantic
