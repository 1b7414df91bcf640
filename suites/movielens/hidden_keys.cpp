// The protocol movielens@2: the profile's keys are hidden and differ from user to user, and the questions are
// too few to try them all.
#include <fmt/format.h>

#include <memory>

#include "suites/common/recovery_scores.hpp"
#include "suites/movielens/profiles.hpp"
#include "suites/movielens/protocols.hpp"
#include "suites/movielens/taste_recommender.hpp"

namespace querist::movielens {
namespace hidden_keys {
namespace {

constexpr std::string_view kInstructions =
    "Find out the user's taste in movies: the genres and the period that they like or dislike, and the "
    "movies "
    "that they like best within those. You have at most four questions, and the user answers the first three "
    "things that each asks. A question about the movies of one genre or period must name it. Then give all "
    "that "
    "you have learnt, as the lines of \"Key: value\" in which the user says it, with one value each.";

constexpr int kQuestionCap = 4;

/// NDCG on one division of a user's ratings is noisy, so each user gives several tasks.
constexpr int kDivisions = 4;

struct Division {
  std::vector<Rating> known;
  HeldOut held_out;
};

/// Divides the ratings at random into two halves, of which the profile knows one.
Division divide(std::vector<Rating> ratings, const std::string& key) {
  Random(key).shuffle(ratings);
  Division division;
  for (const Rating& rating : ratings) {
    if (2 * division.known.size() < ratings.size()) {
      division.known.push_back(rating);
      division.held_out.seen.push_back(rating.movie);
    } else if (rating.is_liked()) {
      division.held_out.liked.push_back(rating.movie);
    }
  }
  return division;
}

std::string division_key(std::size_t seed, const std::string& task) {
  return fmt::format("{}:division:{}", seed, task);
}

struct Scoring {
  TasteRecommender recommender;
  std::size_t seed = 0;
  /// The tested users' ratings, by their ids. A task's division is drawn again when it is scored, to save
  /// memory.
  std::map<std::string, std::vector<Rating>> ratings;
};

Task make_task(const std::string& id, const std::string& user, const Profile& profile) {
  Intent intent{.kind = TaskKind::kProfile, .has_hidden_keys = true};
  for (const ProfileEntry& entry : profile) {
    intent.details.push_back({.text = entry.value, .category = entry.key});
  }
  return recovery_task({.id = id,
                        .cluster = user,
                        .prompt = {.request = "Recommend me something to watch."},
                        .cap = kQuestionCap},
                       std::move(intent));
}

Scores score(const Scoring& scoring, const Outcome& outcome) {
  Scores scores = score_profile(outcome);
  const HeldOut held_out =
      divide(scoring.ratings.at(outcome.task.cluster), division_key(scoring.seed, outcome.task.id)).held_out;
  const auto ndcg_from = [&](std::string_view answer) {
    return held_out.ndcg_of(scoring.recommender.recommend(answer, held_out.seen, kRecommendations));
  };
  if (!held_out.liked.empty()) {
    const double before = ndcg_from("");
    const double after = outcome.episode.status == Status::kOk ? ndcg_from(outcome.episode.answer) : 0;
    scores.values.insert({{"ndcg10", after}, {"ndcg10_empty", before}, {"ndcg10_gain", after - before}});
  }
  return scores;
}

std::string fingerprint_of(const Scoring& scoring) {
  Digest digest;
  scoring.recommender.hash_into(digest);
  for (const auto& [id, ratings] : scoring.ratings) {
    Digest own;
    std::ranges::for_each(ratings, [&](const Rating& rating) {
      own.add_count((2 * std::size_t{rating.movie}) + (rating.is_liked() ? 1 : 0));
    });
    digest.add(id).add(own.hex());
  }
  return digest.hex();
}

}  // namespace
}  // namespace hidden_keys

Suite hidden_keys_suite(const Dataset& dataset, const Users& users, const Options& options) {
  const std::size_t seed = options.count("seed");
  const ProfileBuilder builder(dataset, users.training);
  const auto profile_of = [&](const Viewer& viewer, const std::string& task) {
    return builder.build_taste(
        hidden_keys::divide(viewer.ratings, hidden_keys::division_key(seed, task)).known);
  };
  const auto scoring =
      std::make_shared<hidden_keys::Scoring>(TasteRecommender(dataset.movies, users.neighbours()), seed);
  Suite suite{
      .protocol = "movielens@2",
      .kind = TaskKind::kProfile,
      .headline = "recovery",
      .instructions = std::string(hidden_keys::kInstructions),
      .score = [scoring](const Outcome& outcome) { return hidden_keys::score(*scoring, outcome); },
      .best_answer = [](const Task&, const Intent& intent,
                        const std::vector<std::size_t>& told) { return best_profile({}, intent, told); },
      .read_predictions = read_profiles};
  for (const auto& [user, viewer] : users.tested) {
    scoring->ratings[user] = viewer->ratings;
    for (int division = 1; division <= hidden_keys::kDivisions; ++division) {
      const std::string id = fmt::format("{}.{}", user, division);
      suite.tasks.push_back(hidden_keys::make_task(id, user, profile_of(*viewer, id)));
    }
  }
  suite.scoring_data = hidden_keys::fingerprint_of(*scoring);
  std::vector<Example> examples;
  for (const Viewer* viewer : users.neighbours()) {
    for (int division = 1; division <= hidden_keys::kDivisions; ++division) {
      examples.push_back(
          {.answer = render_profile(profile_of(*viewer, fmt::format("example {}", examples.size())))});
    }
  }
  suite.training = [examples = std::move(examples)] { return examples; };
  return suite;
}

}  // namespace querist::movielens
