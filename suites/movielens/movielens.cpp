#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <memory>

#include "metrics/ranking/ndcg.hpp"
#include "suites/common/options.hpp"
#include "suites/common/recovery_scores.hpp"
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

/// What one user's recommendations are judged against: the movies already seen, and those liked later.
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

/// Hides the `hidden` most specific entries, or all of them for 0. An entry that a guess gets right has no
/// importance, so an oracle short of questions skips it.
Task make_task(const std::string& id, const Profile& profile, std::size_t hidden, const Guesses& guesses) {
  const std::size_t stated = hidden == 0 ? 0 : profile.size() - std::min(hidden, profile.size());
  Intent intent{.kind = TaskKind::kProfile};
  for (const ProfileEntry& entry : profile) {
    intent.details.push_back({.text = entry.value,
                              .category = entry.key,
                              .importance = entry.value == guess(guesses, entry.key) ? 0.0 : 1.0,
                              .hidden = intent.details.size() >= stated});
  }
  return recovery_task({.id = id, .cluster = id, .prompt = {.request = "Recommend me something to watch."}},
                       std::move(intent));
}

double usefulness(const Recommender& recommender, const Profile& profile, const HeldOut& held_out) {
  std::vector<bool> hits;
  for (const std::uint32_t movie : recommender.recommend(profile, held_out.seen, kRecommendations)) {
    hits.push_back(std::ranges::find(held_out.liked_later, movie) != held_out.liked_later.end());
  }
  return ndcg(hits, held_out.liked_later.size(), kRecommendations);
}

Scores score(const Scoring& scoring, const Outcome& outcome) {
  Scores scores = score_profile(outcome);
  if (const HeldOut& held_out = scoring.held_out.at(outcome.task.id); !held_out.liked_later.empty()) {
    const bool answered = outcome.episode.status == Status::kOk;
    scores.values["ndcg10"] =
        answered ? usefulness(scoring.recommender, rebuilt_profile(outcome), held_out) : 0;
    scores.values["ndcg10_empty"] =
        usefulness(scoring.recommender, parse_template(outcome.task.prompt.context), held_out);
  }
  return scores;
}

std::string scoring_fingerprint(const Scoring& scoring) {
  Digest digest;
  scoring.recommender.hash_into(digest);
  for (const auto& [id, held_out] : scoring.held_out) {
    digest.add(sha256(fmt::format("{} {} {}", id, held_out.seen, held_out.liked_later)));
  }
  return digest.hex();
}

Suite load(DataFiles& files, const Options& options, const Warn& /*warn*/) {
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
    return best_profile(guesses, intent, told);
  };
  suite.read_predictions = read_profiles;
  if (split == "train") {
    suite.caveat =
        "movielens: the recommender has seen the training users' held-out ratings, so ndcg10 is too high on "
        "this split";
  }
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
