// The user who holds a profile: it states the entry whose key a question names.
#include <algorithm>
#include <array>
#include <utility>

#include "harness/core/replies.hpp"
#include "harness/text/profile.hpp"
#include "simulators/scripted/scripted_user.hpp"

namespace querist::scripted {
namespace {

/// Each list starts with a word that keys use, and goes on with other ways to ask for it.
constexpr auto kSynonyms = std::to_array<std::string_view>({
    "genre kind type sort category action adventure animation children comedy crime documentary drama "
    "fantasy noir "
    "horror musical mystery romance sci fi science fiction thriller war western",
    "second another other else also besides next secondary",
    "disliked avoid hate least not never worst skip",
    "decade era period year old older new newer recent classic modern",
    "popularity popular mainstream blockbuster niche obscure indie independent",
    "rating rate rater generous harsh strict critical stars score",
    "theme tag topic subject mood tone vibe atmosphere",
    "movie film title",
    "favorite best top love most",
});

/// Words that any question on taste may hold.
constexpr std::string_view kNeutral =
    "favorite movie film watch enjoy love best top most usually generally typically tend style taste more "
    "really all "
    "time one see go look drawn name give absolutely ever";

Stems stems_of(std::string_view text) {
  Stems stems;
  for (const Word& word : words_of(text)) {
    stems.insert(word.stem);
  }
  return stems;
}

Stems ways_to_say(const std::string& stem) {
  static const std::vector<Stems> kGroups = [] {
    std::vector<Stems> groups;
    std::ranges::transform(kSynonyms, std::back_inserter(groups), stems_of);
    return groups;
  }();
  const auto group = std::ranges::find_if(kGroups, [&](const Stems& stems) { return stems.contains(stem); });
  return group == kGroups.end() ? Stems{stem} : *group;
}

Stems without_neutral(Stems stems) {
  static const Stems kNeutralStems = stems_of(kNeutral);
  std::erase_if(stems, [](const std::string& stem) { return kNeutralStems.contains(stem); });
  return stems;
}

/// Returns how many distinctive words the key has, if the question names them all, or their synonyms, and
/// little else. Otherwise it returns nothing.
std::optional<std::size_t> match(const Words& question, const std::string& key) {
  Stems said;
  for (const Word& word : question) {
    said.insert(word.stem);
  }
  const Stems telling = without_neutral(content_stems(key));
  Stems explained;
  for (const std::string& stem : telling.empty() ? content_stems(key) : telling) {
    Stems ways = ways_to_say(stem);
    if (shared_stems(said, ways) == 0) {
      return std::nullopt;
    }
    explained.merge(ways);
  }
  const Stems asked = without_neutral(content_stems(question));
  const bool on_topic = 3 * shared_stems(asked, explained) >= asked.size();
  return on_topic ? std::optional(telling.size()) : std::nullopt;
}

}  // namespace

Reply state_entry(const Intent& intent, std::size_t position) {
  const Detail& entry = intent.details[position];
  return {.text = render_profile({{.key = entry.category, .value = entry.text}}), .details = {position}};
}

Reply reply_about_profile(const Conversation& conversation, const Question& question) {
  constexpr std::size_t kMostWords = 20;
  const Words words = first_question(question.words);
  if (std::cmp_greater(std::ranges::count_if(question.words, &Word::is_content), kMostWords)) {
    return {.text = std::string(kBeSpecific)};
  }
  Reply reply{.text = std::string(kNoPreference)};
  std::optional<std::size_t> best;
  for (std::size_t at = 0; at < conversation.intent.details.size(); ++at) {
    if (const auto named = match(words, conversation.intent.details[at].category); named > best) {
      best = named;
      reply = state_entry(conversation.intent, at);
    }
  }
  return reply;
}

}  // namespace querist::scripted
