#include "policies/baselines/plan.hpp"

#include <algorithm>

#include "harness/core/replies.hpp"
#include "harness/text/words.hpp"
#include "metrics/text/unicode.hpp"

namespace querist::baseline {

Policy follow(Strategy strategy) {
  return [strategy = std::move(strategy)](const View& view) {
    const Plan plan = strategy(view);
    const auto fresh = std::ranges::find_if(plan.questions, [&](const std::string& question) {
      return std::ranges::find(view.dialogue, question, &Exchange::question) == view.dialogue.end();
    });
    if (fresh != plan.questions.end() && (view.must_ask || (view.may_ask && plan.wants_to_ask))) {
      return Move::ask(*fresh);
    }
    return view.must_ask ? Move::ask("Is there anything else?") : Move::answer(plan.answer);
  };
}

std::string informative_replies(const View& view) {
  std::string replies;
  for (const Exchange& exchange : view.dialogue) {
    replies += is_informative(exchange.reply) ? exchange.reply + "\n" : "";
  }
  return replies;
}

std::string question_about_entry(const std::string& key) {
  return "Could you tell me your " + lower(key) + "?";
}

Findings findings_of(const View& view) {
  Findings findings;
  for (const Exchange& exchange : view.dialogue) {
    const std::string& reply = exchange.reply;
    findings.news.push_back(is_informative(reply) && !contains(findings.description, reply) &&
                            !contains(view.prompt.request, reply));
    findings.description += findings.news.back() ? as_sentence(reply) + " " : "";
  }
  findings.description += view.prompt.request;
  return findings;
}

Strings things_in(std::string_view text) {
  const Words words = words_of(text);
  const auto is_plain = [](const Word& word) {
    return word.is_content() && word.sense.values == 0 && word.sense.names == 0;
  };
  const auto follows_noun = [](const Word& word) {
    return !word.is_content() || (word.sense.values & topic::kPosition) != 0 || word.text.ends_with("ing") ||
           word.text.ends_with("ed");
  };
  Strings mentions;
  bool in_phrase = false;
  for (std::size_t at = 0; at < words.size(); ++at) {
    in_phrase = is_one_of(words[at].text, "the a an") || (in_phrase && words[at].is_content());
    const bool ends_phrase =
        at + 1 == words.size() || follows_noun(words[at + 1]) || words[at + 1].clause != words[at].clause;
    if (in_phrase && ends_phrase && is_plain(words[at]) &&
        !is_one_of(words[at].text, "image picture photo frame scene side")) {
      mentions.push_back(words[at].text);
      in_phrase = false;
    }
  }
  Strings things;
  std::ranges::copy_if(mentions, std::back_inserter(things), [&](const std::string& thing) {
    return std::ranges::find(things, thing) == things.end();
  });
  std::ranges::stable_sort(things, std::greater{},
                           [&](const std::string& thing) { return std::ranges::count(mentions, thing); });
  return things;
}

}  // namespace querist::baseline
