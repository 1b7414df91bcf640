#include "simulators/semantic/passages.hpp"

#include <algorithm>

#include "simulators/semantic/grammar.hpp"

namespace querist::semantic {
namespace {

constexpr std::size_t kPassageWords = 22;

/// The end of the passage that starts at `first`: as many whole clauses of one sentence as fit.
std::size_t passage_end(const Words& words, std::size_t first) {
  std::size_t end = first;
  for (std::size_t at = first + 1; at <= words.size(); ++at) {
    const bool ends_sentence = at == words.size() || words[at].sentence != words[first].sentence;
    const bool ends_clause = ends_sentence || words[at].clause != words[at - 1].clause;
    if (ends_clause && (end == first || at - first <= kPassageWords)) {
      end = at;
    }
    if (ends_sentence || (end > first && at - first > kPassageWords)) {
      break;
    }
    // A clause that never ends would bring the whole description back together.
    if (at - first == 2 * kPassageWords) {
      return at;
    }
  }
  return end;
}

}  // namespace

std::vector<Passage> passages_of(const std::string& text, const Words& words) {
  std::vector<Passage> passages;
  for (std::size_t first = 0, end = 0; first < words.size(); first = end) {
    end = passage_end(words, first);
    const auto own = std::span(words).subspan(first, end - first);
    if (is_prose(own)) {
      const std::size_t stop = std::min(text.find_first_of(" \n", own.back().end),
                                        end < words.size() ? words[end].begin : text.size());
      passages.push_back({.text = text.substr(own.front().begin, stop - own.front().begin),
                          .words = {own.begin(), own.end()}});
    }
  }
  return passages;
}

}  // namespace querist::semantic
