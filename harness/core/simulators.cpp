#include "harness/core/simulators.hpp"

#include <algorithm>
#include <ranges>

#include "metrics/text/unicode.hpp"

namespace querist {

std::vector<std::size_t> elicited(const Intent& intent, const Addressed& addressed) {
  std::vector<std::size_t> details;
  for (const std::size_t detail : addressed | std::views::join) {
    if (is_untold(intent, detail, details)) {
      details.push_back(detail);
    }
  }
  return details;
}

std::optional<std::size_t> turn_of(const Addressed& addressed, std::size_t position) {
  for (std::size_t turn = 0; turn < addressed.size(); ++turn) {
    if (std::ranges::count(addressed[turn], position) > 0) {
      return turn;
    }
  }
  return std::nullopt;
}

bool is_untold(const Intent& intent, std::size_t position, const std::vector<std::size_t>& told) {
  return intent.details.at(position).hidden && std::ranges::find(told, position) == told.end();
}

std::size_t hidden_count(const Intent& intent) {
  return static_cast<std::size_t>(std::ranges::count(intent.details, true, &Detail::hidden));
}

std::vector<Detail> hidden_details(const Intent& intent) {
  std::vector<Detail> hidden;
  std::ranges::copy_if(intent.details, std::back_inserter(hidden), &Detail::hidden);
  return hidden;
}

std::vector<bool> stated_in(const Judge& judge, const std::vector<Detail>& details, std::string_view text) {
  constexpr std::size_t kOverlap = 50;
  const Strings words = split_words(text);
  std::vector<bool> stated(details.size());
  for (std::size_t first = 0; first == 0 || first + kOverlap < words.size();
       first += kJudgedWords - kOverlap) {
    const std::vector<Judgment> found = judge(
        details, join(std::span(words).subspan(first, std::min(kJudgedWords, words.size() - first)), " "));
    for (std::size_t at = 0; at < stated.size(); ++at) {
      stated[at] = stated[at] || found.at(at).delivered;
    }
  }
  return stated;
}

bool fits(const Episode& episode, const Task& task) {
  return episode.intent < task.intents.size() &&
         std::ranges::all_of(
             episode.addressed | std::views::join,
             [&](std::size_t detail) { return detail < task.intents[episode.intent].details.size(); });
}

}  // namespace querist
