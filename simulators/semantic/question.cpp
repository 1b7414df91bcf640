#include "simulators/semantic/question.hpp"

#include <algorithm>
#include <utility>

#include "metrics/text/unicode.hpp"
#include "simulators/semantic/terms.hpp"

namespace querist::semantic {
namespace {

/// A clause with one of these speaks of the assistant or of the conversation, and not of the request.
constexpr std::string_view kSmallTalk =
    "i we us let thanks thank sorry apologies hello hi hey sure okay ok alright certainly absolutely course "
    "great good got happy glad just quick quickly question clarify clarification confirm check help helpful "
    "accurate accurately correctly precise answering proceed proceeding continue ambiguous unclear "
    "understand "
    "understood please pardon excuse hmm well";

/// A question made of these alone is a courtesy: "May I ask one quick thing?"
constexpr std::string_view kCourtesies =
    "one more bit little first further before out few couple make makes sense moment today doing right "
    "detail "
    "details context clear";

bool opens_question(const Word& word) { return is_question_word(word) || is_auxiliary(word); }

/// "Please specify the year" and "I need to know which year" ask without a question mark.
bool is_polite_request(const Words& words) {
  const auto verb = std::ranges::find_if(
      words, [](const Word& word) { return !is_one_of(word.text, "please kindly just"); });
  if (verb == words.end()) {
    return false;
  }
  const std::span<const Word> rest(verb, words.end());
  if (verb->text == "let") {
    return has_any(rest, "know") && !has_any(rest, "if when any anything");
  }
  return is_command(*verb) ||
         (verb->text == "i" &&
          (has_any(rest.first(std::min<std::size_t>(rest.size(), 3)), "need wonder wondering") ||
           (has_any(rest, "know curious") &&
            (std::ranges::any_of(rest, is_question_word) ||
             has_any(rest.first(std::min<std::size_t>(rest.size(), 3)), "like")))));
}

/// Drops the opening clauses that are small talk: "Just to be sure, which year?"
std::string without_preface(const std::string& sentence) {
  const Words words = words_of(sentence);
  std::size_t start = 0;
  for (std::size_t at = 1; at < words.size(); ++at) {
    const std::string_view gap =
        std::string_view(sentence).substr(words[at - 1].end, words[at].begin - words[at - 1].end);
    if (words[at].clause == words[at - 1].clause && !contains(gap, "—") && !contains(gap, "–") &&
        !contains(gap, " - ")) {
      continue;
    }
    const std::span<const Word> clause = std::span(words).subspan(start, at - start);
    const bool is_real_question =
        opens_question(clause.front()) && std::ranges::any_of(clause, [](const Word& word) {
          return is_question_word(word) ||
                 (is_term(word) && !is_one_of(word.text, kSmallTalk) && !is_one_of(word.text, kCourtesies));
        });
    if (is_real_question || has_any(clause, "mean assume")) {
      break;
    }
    // A label, as in "Genre: what do you like?", repeats what follows it.
    const bool is_label = contains(gap, ":") && opens_question(words[at]);
    if (is_label || has_any(clause, kSmallTalk) ||
        (clause.size() == 1 && is_one_of(clause.front().text, "so now first also and but"))) {
      start = at;
    }
  }
  while (start + 1 < words.size() && is_one_of(words[start].text, "but so and")) {
    ++start;
  }
  return start == 0 ? sentence : sentence.substr(words[start].begin);
}

struct Sentence {
  std::string text;
  bool asks = false;
  bool is_small_talk = false;
  /// The sentence names something, and is more than a courtesy.
  bool has_subject = false;
};

Sentence read_sentence(const std::string& whole) {
  Sentence sentence{.text = without_preface(whole)};
  const Words words = words_of(sentence.text);
  const bool is_marked = contains(sentence.text, "?") || contains(sentence.text, "？");
  sentence.asks = is_marked || is_polite_request(words) ||
                  (!words.empty() && !sentence.text.ends_with('!') && opens_question(words.front()));
  sentence.is_small_talk = has_any(words, kSmallTalk) && !has_any(words, "assume assuming");
  sentence.has_subject = std::ranges::any_of(words, [&](const Word& word) {
    return is_term(word) && !(sentence.is_small_talk &&
                              (is_one_of(word.text, kSmallTalk) || is_one_of(word.text, kCourtesies)));
  });
  return sentence;
}

/// Whether a sentence may be a question whose mark was left out: "In what year", "the history of flames".
bool is_unmarked_question(const Sentence& sentence) {
  return !sentence.is_small_talk && !sentence.text.ends_with('.') && !sentence.text.ends_with('!') &&
         !sentence.text.ends_with(')');
}

/// "Could you tell me the year?" and "Are there any animals?" want more than a yes.
bool wants_more_than_yes(const Words& words) {
  const auto opening = std::span(words).first(std::min<std::size_t>(words.size(), 6));
  if (has_any(opening, "whether if")) {
    return false;
  }
  // "Did you have a year in mind?" names a topic, and proposes no value.
  const Words terms = words_where(words, is_term);
  const bool names_only_topics = !terms.empty() && std::ranges::all_of(terms, [](const Word& word) {
    return word.sense.names != 0 && word.sense.values == 0;
  });
  const bool asks_a_favour =
      words.size() > 1 && is_one_of(words[0].text, "can could will") && words[1].text == "you";
  const bool asks_for_any =
      is_one_of(words.front().text, "any got") ||
      (has_any(opening, "there have") &&
       has_any(opening, "any anything specific particular favorite favourite preferred"));
  // "Have you decided what color it is?" really asks the inner question, "What color is it?"
  const bool wraps_question =
      words.size() > 2 && words[1].text == "you" &&
      is_one_of(words[2].text, "know remember recall decided thought considered chosen") &&
      std::ranges::any_of(words, is_question_word);
  return wraps_question || (names_only_topics && has_any(words, "you")) || asks_a_favour || asks_for_any ||
         is_polite_request(words) || has_any(words, "mind") ||
         has_any(opening,
                 "tell telling specify specifying clarify clarifying describe let preference preferences") ||
         (has_any(opening, "prefer") && has_any(opening, "specific particular"));
}

Form form_of(const Words& words) {
  const auto opener = std::ranges::find_if(words, opens_question);
  if (opener != words.end() && is_question_word(*opener) && !has_any({words.begin(), opener}, "mean")) {
    return Form::kOpen;
  }
  if (wants_more_than_yes(words)) {
    return Form::kOpen;
  }
  const auto choice = std::ranges::find(words, "or", &Word::text);
  const bool is_tag = words.size() > 1 && choice == words.end() - 2 && words.back().text == "not";
  if (choice != words.end() && !is_tag) {
    return Form::kChoice;
  }
  // "Was who angry?" is open, but "Do you mean who sang it?" is not.
  const bool has_inner_question = std::ranges::any_of(words, is_question_word) && !has_any(words, "you");
  return has_inner_question ? Form::kOpen : Form::kYesOrNo;
}

}  // namespace

bool is_question_word(const Word& word) {
  return is_one_of(word.text, "what which who whom whose when where why how");
}

bool is_auxiliary(const Word& word) {
  return is_one_of(word.text,
                   "is are was were do does did should would could can will shall may might have has am");
}

bool is_command(const Word& word) {
  return is_one_of(word.text, "tell specify clarify describe confirm indicate state");
}

Question read_question(std::string_view turn, bool with_surroundings) {
  std::vector<Sentence> sentences;
  std::ranges::transform(sentences_of(turn), std::back_inserter(sentences), read_sentence);
  if (!sentences.empty() && std::ranges::none_of(sentences, &Sentence::asks)) {
    sentences.back().asks = is_unmarked_question(sentences.back());
  }
  const bool stands_alone =
      std::ranges::any_of(sentences, [](const Sentence& some) { return some.asks && some.has_subject; });
  const bool has_plain_question =
      std::ranges::any_of(sentences, [](const Sentence& some) { return some.asks && !some.is_small_talk; });
  Question question{.turn = words_of(turn)};
  Strings asking;
  Strings around;
  for (const Sentence& sentence : sentences) {
    const bool is_courtesy =
        sentence.is_small_talk && !sentence.has_subject && (stands_alone || has_plain_question);
    if (sentence.asks && !is_courtesy) {
      asking.push_back(sentence.text);
    } else if (sentence.has_subject && !sentence.is_small_talk) {
      around.push_back(sentence.text);
    }
  }
  if (asking.empty()) {
    return question;
  }
  question.sentences = asking.size();
  question.form = form_of(words_of(asking.front()));
  if (question.form == Form::kYesOrNo && asking.size() > 1 && has_any(words_of(asking[1]), "or")) {
    question.form = Form::kChoice;
  }
  if (with_surroundings && std::ranges::count_if(words_of(join(asking, " ")), is_term) <= 1) {
    // In "I assume you mean 2017. Is that right?", the statement is the whole question.
    if (!around.empty() && question.form == Form::kYesOrNo &&
        has_any(words_of(asking.front()), "right correct")) {
      asking.clear();
    }
    asking.insert(asking.end(), around.begin(), around.end());
  }
  question.text = join(asking, " ");
  question.words = words_of(question.text);
  return question;
}

std::optional<std::string> with_topics_inside(std::string_view turn) {
  constexpr std::size_t kLongestTopic = 5;
  Strings sentences = sentences_of(turn);
  bool has_moved = false;
  for (std::string& sentence : sentences) {
    const Words words = words_of(sentence);
    const auto opener = std::ranges::find_if(words, opens_question);
    if (opener == words.begin() || opener == words.end() || (opener - 1)->clause == opener->clause ||
        !sentence.ends_with('?')) {
      continue;
    }
    const Words topic = words_where(
        {words.begin(), opener}, [](const Word& word) { return is_term(word) && word.text != "regarding"; });
    const Words own = words_where({opener, words.end()},
                                  [](const Word& word) { return is_term(word) && word.sense.names == 0; });
    if (!topic.empty() && topic.size() <= kLongestTopic && own.size() <= 1 &&
        !has_any({words.begin(), opener}, kSmallTalk)) {
      sentence = sentence.substr(opener->begin, words.back().end - opener->begin) + " for the " +
                 spelled(topic) + "?";
      has_moved = true;
    }
  }
  return has_moved ? std::optional(join(sentences, " ")) : std::nullopt;
}

std::vector<Question> separate_questions(const Question& question) {
  const Words& words = question.words;
  std::vector<Question> questions;
  for (std::size_t first = 0, at = 1; at <= words.size() && questions.size() < kMostQuestions; ++at) {
    const bool is_joint = at + 1 < words.size() && words[at].text == "and" && opens_question(words[at + 1]);
    if (at == words.size() || is_joint ||
        (words[at].sentence != words[at - 1].sentence && opens_question(words[at]))) {
      Question& own = questions.emplace_back(question);
      const std::size_t end = at == words.size() ? question.text.size() : words[at].begin;
      own.text = trim(question.text.substr(words[first].begin, end - words[first].begin));
      own.words = words_of(own.text);
      own.form = first == 0 && at == words.size() ? question.form : form_of(own.words);
      own.sentences = 1;
      first = is_joint ? ++at : at;
    }
  }
  return questions;
}

std::string gist_of(std::string_view text) {
  const Words words = words_of(text);
  const auto start = std::ranges::find_if(words, [](const Word& word) {
    const bool is_frame = word.sense.role == WordRole::kFraming || (word.is_content() && !is_term(word));
    return (!is_frame || asks_for_kind(word)) && !is_auxiliary(word) &&
           !is_one_of(word.text, "yes no i you me to about in for if whether that more assume");
  });
  const std::string gist(start == words.end() ? text : text.substr(start->begin));
  return gist.substr(0, gist.find_last_not_of("?.! ") + 1);
}

std::vector<Words> parts_of(const Question& question) {
  std::vector<Words> parts;
  int clause = -1;
  for (const Word& word : question.words) {
    const bool joins = is_one_of(word.text, "and or");
    if (joins || std::exchange(clause, word.clause) != word.clause || word.text == "such") {
      parts.emplace_back();
    }
    if (!joins) {
      parts.back().push_back(word);
    }
  }
  std::erase_if(parts, [](const Words& part) { return part.empty(); });
  return parts;
}

Words head_of(const Question& question) {
  const Words& words = question.words;
  std::size_t end = 1;
  for (; end < words.size(); ++end) {
    const std::string_view gap =
        std::string_view(question.text).substr(words[end - 1].end, words[end].begin - words[end - 1].end);
    const std::string pair = words[end].text + "_" + (end + 1 < words.size() ? words[end + 1].text : "");
    if (is_one_of(pair, "e_g such_as for_example for_instance") ||
        gap.find_first_of("(:") != std::string_view::npos || contains(gap, "—")) {
      break;
    }
  }
  return {words.begin(), words.begin() + static_cast<std::ptrdiff_t>(std::min(end, words.size()))};
}

}  // namespace querist::semantic
