#include "simulators/semantic/cues.hpp"

#include <algorithm>

#include "simulators/semantic/terms.hpp"

namespace querist::semantic {
namespace {

/// Returns the request's stems, less any beside an "and" or "or" in which the readings differ. In "Where does
/// the river start and end?", one reading keeps "start" and another keeps "end", so neither is settled.
Stems settled_stems(const Words& request, const Readings& readings) {
  const Stems own = content_stems(readings.own);
  Stems settled = content_stems(request);
  for (std::size_t at = 1; at + 1 < request.size(); ++at) {
    for (const std::string& stem : {request[at - 1].stem, request[at + 1].stem}) {
      const auto differs = [&](const std::string& rival) {
        return content_stems(rival).contains(stem) != own.contains(stem);
      };
      if (is_one_of(request[at].text, "and or") && std::ranges::any_of(readings.rivals, differs)) {
        settled.erase(stem);
      }
    }
  }
  return settled;
}

void add_cues(Cues& cues, std::string_view text) {
  const Words words = words_of(text);
  for (std::size_t at = 0; at < words.size(); ++at) {
    const Word& word = words[at];
    if (!is_term(word) || cues.settled.contains(word.stem)) {
      continue;
    }
    cues.words.push_back(word);
    for (const std::size_t beside : {at - 1, at + 1}) {
      if (beside < words.size() && cues.settled.contains(words[beside].stem)) {
        cues.narrowed.insert(words[beside].stem);
      }
    }
    const bool is_name =
        word.capitalised && at > 0 && word.sentence == words[at - 1].sentence && word.sense.values == 0;
    cues.topics |= word.sense.values | (is_name ? topic::kPerson : 0);
  }
}

}  // namespace

Cues cues_of(const Words& request, const Intent& intent, const Readings& readings) {
  const Detail& detail = intent.details.front();
  Cues cues{.settled = settled_stems(request, readings)};
  std::set<std::string_view> texts(intent.alternatives.begin(), intent.alternatives.end());
  texts.insert({detail.question, detail.text, intent.description});
  for (const std::string_view text : texts) {
    add_cues(cues, text);
  }
  for (const Word& word : new_terms(detail.question, cues.settled)) {
    cues.topics |= word.sense.names;
  }
  if (intent.alternatives.empty()) {
    cues.narrowed.merge(content_stems(detail.text + "\n" + detail.question));
  }
  return cues;
}

Words new_terms(std::string_view text, const Stems& settled) {
  return words_where(words_of(text),
                     [&](const Word& word) { return is_term(word) && !settled.contains(word.stem); });
}

}  // namespace querist::semantic
