// The user who holds a profile: it states the entries that a question asks about.
#include <fmt/format.h>

#include <algorithm>

#include "harness/text/profile.hpp"
#include "metrics/text/unicode.hpp"
#include "simulators/scripted/scripted_user.hpp"
#include "simulators/semantic/semantic_user.hpp"

namespace querist::semantic {
namespace {

/// The least cosine between a question's terms and an entry's key, where no word names the key.
constexpr double kLeastEntrySimilarity = 0.55;

struct AskedEntry {
  std::size_t position = 0;
  std::string reason;
};

bool expresses_dislike(const Words& words) {
  return is_negative(words) !=
         has_any(words, "dislike disliked dislikes hate hated avoid avoided least worst");
}

/// Whether the word could be a value that a question proposes. "Movies" is in every question on taste, and so
/// proposes nothing.
bool proposes_value(const Word& word) {
  return is_term(word) &&
         !is_one_of(word.text, "movie movies film films enjoy love watch watching favorite favourite fan");
}

/// The entry whose value a yes-or-no question names: "Do you like comedies?", "Do you like the 90s?"
std::optional<std::size_t> entry_with_value(const Encoders& models, const Intent& intent,
                                            const Words& proposed) {
  constexpr double kLeastLikeness = 0.6;
  const Terms asked = embed_terms(models, proposed);
  std::optional<std::size_t> best;
  double best_likeness = kLeastLikeness;
  for (std::size_t at = 0; at < intent.details.size(); ++at) {
    const std::string& text = intent.details[at].text;
    const Terms value = embed_terms(models, words_where(words_of(text), is_term));
    const bool is_short_decade = std::ranges::any_of(proposed, [&](const Word& word) {
      return word.text.size() == 3 && word.text.ends_with("0s") && text.ends_with(word.text);
    });
    // A part of a title counts only if it is spelt the same.
    const bool is_part =
        !proposed.empty() && std::ranges::includes(content_stems(text), content_stems(proposed));
    if (const double likeness = is_short_decade || is_part ? kLeastLikeness + 0.3 : coverage(value, asked);
        likeness > best_likeness) {
      best = at;
      best_likeness = likeness;
    }
  }
  return best;
}

/// Finds the entry that the words ask about: first by the scripted user's rule, which knows the usual words
/// for each key, and then by the sentence model.
std::optional<AskedEntry> entry_asked(const Encoders& models, const Conversation& conversation,
                                      const Words& words) {
  const std::vector<Detail>& entries = conversation.intent.details;
  if (const Reply named = scripted::reply_about_profile(conversation, {.words = words});
      !named.details.empty()) {
    const std::size_t position = named.details.front();
    return AskedEntry{.position = position,
                      .reason = fmt::format("it names the key {}", quote(entries[position].category))};
  }
  if (std::ranges::none_of(words, is_term)) {
    return std::nullopt;
  }
  Strings keys;
  std::ranges::transform(entries, std::back_inserter(keys),
                         [](const Detail& entry) { return lower(entry.category); });
  const std::vector<double> cosines = models.similarities(
      spelled(words_where(words, [](const Word& word) { return is_term(word) || asks_for_kind(word); })),
      keys);
  const auto best = std::ranges::max_element(cosines);
  if (best == cosines.end() || *best < kLeastEntrySimilarity) {
    return std::nullopt;
  }
  const auto position = static_cast<std::size_t>(best - cosines.begin());
  return AskedEntry{.position = position,
                    .reason = fmt::format("it is close to the key {} (cosine {:.2f})",
                                          quote(entries[position].category), *best)};
}

/// Cuts the question at each "and", which may bring another key: "What is your favorite genre and decade?"
std::vector<Words> keys_asked_in(const Question& question) {
  std::vector<Words> pieces(1);
  for (const Word& word : head_of(question)) {
    if (word.text == "and" && !pieces.back().empty()) {
      pieces.emplace_back();
    }
    pieces.back().push_back(word);
  }
  pieces.resize(std::min(pieces.size(), kMostDetails));
  return pieces;
}

Reply confirm_entry(const Encoders& models, const Conversation& conversation, const Question& question) {
  const std::vector<Detail>& entries = conversation.intent.details;
  const Stems said = content_stems(question.words);
  // "Is your favorite genre drama?" asks about that key, whichever other entry has the value.
  const auto named = std::ranges::find_if(entries, [&](const Detail& entry) {
    return std::ranges::includes(said, content_stems(entry.category));
  });
  const Stems key = named == entries.end() ? Stems{} : content_stems(named->category);
  const Words proposed = words_where(
      question.words, [&](const Word& word) { return proposes_value(word) && !key.contains(word.stem); });
  if (proposed.empty()) {
    return no_preference(question, "it proposes no value");
  }
  const std::optional<std::size_t> valued = entry_with_value(models, conversation.intent, proposed);
  std::optional<std::size_t> position =
      named == entries.end() ? valued : static_cast<std::size_t>(named - entries.begin());
  if (const auto asked = position ? std::nullopt : entry_asked(models, conversation, proposed)) {
    position = asked->position;
  }
  if (!position) {
    return no_preference(question, "it names no key and no value of the profile");
  }
  const Detail& entry = entries[*position];
  const bool is_its_value =
      position == valued ||
      models.infer("I like " + entry.text + " ones.", "I like " + spelled(proposed) + " ones.").entailment >
          0.5;
  const bool agrees =
      is_its_value && expresses_dislike(question.words) == expresses_dislike(words_of(entry.category));
  Reply reply = scripted::state_entry(conversation.intent, *position);
  reply.text.insert(0, agrees ? "Yes.\n" : "No.\n");
  reply.why = fmt::format("answered: it proposes {} value for the key {}", agrees ? "the right" : "a wrong",
                          quote(entry.category));
  return reply;
}

}  // namespace

Reply reply_about_profile(const Encoders& models, const Conversation& conversation,
                          const Question& question) {
  // Most of the words that fit any profile are its keys, so a mere phrase of them is a list of keywords.
  if (question.form == Form::kYesOrNo && std::ranges::none_of(question.words, is_auxiliary)) {
    return no_preference(question, "it is a phrase, and not a question");
  }
  if (question.form == Form::kYesOrNo) {
    return confirm_entry(models, conversation, question);
  }
  Reply reply;
  Strings lines;
  Strings reasons;
  for (const Words& words : keys_asked_in(question)) {
    if (const auto asked = entry_asked(models, conversation, words);
        asked && std::ranges::count(reply.details, asked->position) == 0) {
      reply.details.push_back(asked->position);
      lines.push_back(scripted::state_entry(conversation.intent, asked->position).text);
      reasons.push_back(asked->reason);
    }
  }
  if (lines.empty()) {
    return no_preference(question, "it is close to no key of the profile");
  }
  reply.text = join(lines, "\n");
  reply.why = "answered: " + join(reasons, "; ");
  return reply;
}

}  // namespace querist::semantic
