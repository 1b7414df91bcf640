#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <memory>

#include "harness/core/numbers.hpp"
#include "metrics/ranking/ndcg.hpp"
#include "metrics/text/bleu.hpp"
#include "metrics/text/rouge.hpp"
#include "suites/common/dialogue_scores.hpp"
#include "suites/common/options.hpp"
#include "suites/common/predictions.hpp"
#include "suites/movielens/profiles.hpp"
#include "suites/movielens/recommender.hpp"
#include "suites/register.hpp"

namespace querist {
namespace movielens {
namespace {

constexpr std::string_view kInstructions =
    "Find out the user's taste in movies. The context is their profile, with blank entries. You may ask "
    "about them, "
    "one specific question at a time. Then give the whole profile, a line of \"Key: value\" for each entry, "
    "with one "
    "value each; guess what you were not told. A genre is one of MovieLens's, such as Sci-Fi; a decade is "
    "written "
    "as 1990s; popularity is mainstream, mixed or niche; a rating style is harsh, moderate or generous; and "
    "a "
    "movie is written with its year in brackets.";

constexpr std::size_t kRecommendations = 10;
/// Bounds the cost of an episode on the large data sets.
constexpr std::size_t kMostTrainingProfiles = 2000;

/// One user's movies, as the recommendations are judged.
struct HeldOut {
  std::vector<std::uint32_t> seen;
  std::vector<std::uint32_t> liked_later;
};

struct Scoring {
  Recommender recommender;
  std::map<std::string, HeldOut> held_out;
};

HeldOut held_out_of(const Viewer& viewer) {
  HeldOut held_out;
  for (const Rating& rating : viewer.ratings) {
    if (held_out.seen.size() < known_ratings(viewer).size()) {
      held_out.seen.push_back(rating.movie);
    } else if (rating.is_liked()) {
      held_out.liked_later.push_back(rating.movie);
    }
  }
  return held_out;
}

/// The commonest value of each entry.
using Guesses = std::map<std::string, std::string>;

std::string guess(const Guesses& guesses, const std::string& key) {
  return guesses.contains(key) ? guesses.at(key) : "";
}

/// Hides the `hidden` most specific entries, or all of them for 0. An entry that a guess gets right has no
/// importance, so an oracle short of questions skips it.
Task make_task(const std::string& id, Profile profile, std::size_t hidden, const Guesses& guesses) {
  const std::size_t stated = hidden == 0 ? 0 : profile.size() - std::min(hidden, profile.size());
  Intent intent{.kind = TaskKind::kProfile, .description = render_profile(profile)};
  for (std::size_t at = 0; at < profile.size(); ++at) {
    const bool guessable = profile[at].value == guess(guesses, profile[at].key);
    intent.details.push_back({.text = at < stated ? profile[at].value : std::exchange(profile[at].value, ""),
                              .category = profile[at].key,
                              .question = fmt::format("What is your {}?", lower(profile[at].key)),
                              .importance = guessable ? 0.0 : 1.0,
                              .hidden = at >= stated});
  }
  return {.id = id,
          .cluster = id,
          .prompt = {.context = render_profile(profile), .request = "Recommend me something to watch."},
          .intents = {std::move(intent)},
          .ambiguous = true,
          .k = static_cast<int>(profile.size() - stated)};
}

double usefulness(const Recommender& recommender, const Profile& profile, const HeldOut& held_out) {
  std::vector<bool> hits;
  for (const std::uint32_t movie : recommender.recommend(profile, held_out.seen, kRecommendations)) {
    hits.push_back(std::ranges::find(held_out.liked_later, movie) != held_out.liked_later.end());
  }
  return ndcg(hits, held_out.liked_later.size(), kRecommendations);
}

/// The share of pairs of elicited entries in which the more general came first.
void add_funnel_order(Scores& scores, const std::vector<std::size_t>& order) {
  std::size_t pairs = 0;
  std::size_t in_order = 0;
  for (std::size_t later = 1; later < order.size(); ++later) {
    for (std::size_t earlier = 0; earlier < later; ++earlier, ++pairs) {
      in_order += order[earlier] < order[later] ? 1U : 0U;
    }
  }
  if (pairs > 0) {
    scores.values["funnel_order"] = ratio(in_order, pairs);
  }
}

void add_overlap(Scores& scores, const std::string& suffix, const std::string& text, const Strings& truth) {
  scores.statistics["bleu" + suffix] = bleu_statistics(text, truth);
  for (const Rouge kind : {Rouge::k1, Rouge::k2, Rouge::kL}) {
    scores.values[std::string(kRougeNames.at(static_cast<std::size_t>(kind))) + suffix] =
        rouge(kind, text, truth);
  }
}

Scores score(const Scoring& scoring, const Outcome& outcome) {
  const bool answered = outcome.episode.status == Status::kOk;
  const Profile given = parse_template(outcome.task.prompt.context);
  const Profile rebuilt = fill_profile(given, outcome.episode.answer);
  std::size_t recovered = 0;
  for (std::size_t at = 0; at < rebuilt.size(); ++at) {
    const Detail& entry = outcome.intent.details[at];
    recovered +=
        entry.hidden && comparable_value(rebuilt[at].value) == comparable_value(entry.text) ? 1U : 0U;
  }
  Scores scores{.values = {{"recovery", ratio(recovered, outcome.task.k)}}};

  const Strings truth{outcome.intent.description};
  add_overlap(scores, "", answered ? render_profile(rebuilt) : "", truth);
  add_overlap(scores, "_empty", render_profile(given), truth);
  if (const HeldOut& held_out = scoring.held_out.at(outcome.task.id); !held_out.liked_later.empty()) {
    scores.values["ndcg10"] = answered ? usefulness(scoring.recommender, rebuilt, held_out) : 0;
    scores.values["ndcg10_empty"] = usefulness(scoring.recommender, given, held_out);
  }
  add_funnel_order(scores, elicited(outcome.intent, outcome.episode.addressed));
  add_dialogue_scores(scores, outcome.episode);
  return scores;
}

std::string best_answer(const Guesses& guesses, const Intent& intent, const std::vector<std::size_t>& told) {
  Profile profile;
  for (const Detail& entry : intent.details) {
    const bool known = !entry.hidden || std::ranges::find(told, profile.size()) != told.end();
    profile.push_back({.key = entry.category, .value = known ? entry.text : guess(guesses, entry.category)});
  }
  return render_profile(profile);
}

std::string scoring_fingerprint(const Scoring& scoring) {
  Digest digest;
  scoring.recommender.hash_into(digest);
  for (const auto& [id, held_out] : scoring.held_out) {
    digest.add(sha256(fmt::format("{} {} {}", id, held_out.seen, held_out.liked_later)));
  }
  return digest.hex();
}

Suite load(DataFiles& files, const Options& options, const Warn& warn) {
  const Dataset dataset = read_dataset(files);
  const std::string_view split = files.is_sample() ? "test" : std::string_view(files.take_hashed_split());
  std::vector<const Viewer*> training;
  std::vector<std::pair<std::string, const Viewer*>> tested;
  for (const auto& [number, viewer] : dataset.viewers) {
    const std::string id = std::to_string(number);
    const std::string_view own_split = hashed_split(options.count("seed"), id);
    if (own_split == "train") {
      training.push_back(&viewer);
    }
    if (own_split == split) {
      tested.emplace_back(id, &viewer);
    }
  }
  if (split == "train") {
    warn(
        "movielens: the recommender has seen the training users' held-out ratings, so ndcg10 is too high on "
        "this split");
  }

  const ProfileBuilder builder(dataset, training);
  const auto scoring = std::make_shared<Scoring>(Recommender(dataset.movies));
  std::vector<Profile> profiles;
  std::vector<Example> examples;
  for (const Viewer* viewer : std::span(training).first(std::min(training.size(), kMostTrainingProfiles))) {
    const Profile& profile = profiles.emplace_back(builder.build(*viewer));
    scoring->recommender.add_neighbour(profile, *viewer);
    examples.push_back({.answer = render_profile(profile)});
  }
  const Guesses guesses = commonest_values(profiles);
  Suite suite{.protocol = "movielens@1",
              .kind = TaskKind::kProfile,
              .headline = "recovery",
              .instructions = std::string(kInstructions)};
  for (const auto& [id, viewer] : tested) {
    suite.tasks.push_back(make_task(id, builder.build(*viewer), options.count("hidden"), guesses));
    scoring->held_out[id] = held_out_of(*viewer);
  }
  suite.scoring_data = scoring_fingerprint(*scoring);
  suite.score = [scoring](const Outcome& outcome) { return score(*scoring, outcome); };
  suite.best_answer = [guesses](const Task&, const Intent& intent, const std::vector<std::size_t>& told) {
    return best_answer(guesses, intent, told);
  };
  suite.read_predictions = [](const Document& document) {
    return read_predictions_by_id(document, [](const Json& profile) {
      return profile.is_object() ? profile.dump() : plain_answer(profile);
    });
  };
  suite.training = [examples = split == "train" ? std::vector<Example>{} : examples] { return examples; };
  return suite;
}

Split split(std::string name) {
  return {.name = std::move(name),
          .files = {"ml-latest-small/ratings.csv", "ratings.csv", "ratings.dat", "u.data"}};
}

}  // namespace
}  // namespace movielens

SuiteEntry movielens_suite() {
  return {
      .listing = {.name = "movielens",
                  .about = "Movie tastes, as profiles to elicit",
                  .options = suite_options(
                      "0.01", {{.name = "hidden",
                                .type = OptionSpec::Type::kCount,
                                .fallback = "0",
                                .about = "The entries to hide, most specific first; 0 hides all"}})},
      .splits = {movielens::split("test"), movielens::split("val"), movielens::split("train")},
      .downloads = {{.url = "https://files.grouplens.org/datasets/movielens/ml-latest-small.zip",
                     .licence =
                         "MovieLens (Harper and Konstan 2015): for research, with citation and no implied "
                         "endorsement; no commercial use without GroupLens's permission. See its README.txt.",
                     .files = {{"ml-latest-small/ratings.csv",
                                "aa289ca83157595d0df6aea1be6a4ded676ddc4385472e8313a8ed9805352646"},
                               {"ml-latest-small/movies.csv",
                                "5a5f32dd9bb3797b8e728a1b98958789d2b13f294a69fdfbc5727f8a9611aa07"},
                               {"ml-latest-small/tags.csv",
                                "92a9f8bb7916dceef6151209845788c3643f794dfa79d1feaec7121b5960399d"},
                               {.name = "ml-latest-small/README.txt"}}}},
      .load = movielens::load};
}

}  // namespace querist
