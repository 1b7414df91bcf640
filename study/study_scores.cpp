// The part of Study that scores rounds, after they have ended.
#include <atomic>

#include "harness/core/hash.hpp"
#include "harness/episode/gains.hpp"
#include "metrics/text/unicode.hpp"
#include "study/replay.hpp"
#include "study/study.hpp"

namespace querist::study {
namespace {

/// A study keeps no model's replies, and the four gains embed the same texts and pictures again and again.
std::function<Embedding(const std::string&)> remembering(std::function<Embedding(const std::string&)> embed) {
  return [embed = std::move(embed),
          known = std::map<std::string, Embedding>()](const std::string& input) mutable {
    return known.contains(input) ? known.at(input) : known[input] = embed(input);
  };
}

}  // namespace

RoundScores Study::scores_of(const RoundId& id, const Round& round) {
  RoundScores result;
  const Replay replay(world_of(round.place.arm), task(round.place), round);
  const std::string& request = replay.task().prompt.request;
  // The pictures by the texts that they were drawn from. The answer's is the very one that was shown.
  std::map<std::string, std::string> drawn;
  try {
    if (painter_ && !trim(round.answer.value_or("")).empty()) {
      drawn[request] = base64(picture(PictureName::of_request(id.participant, id.position), request));
      drawn[*round.answer] =
          base64(picture(PictureName::of_answer(id.participant, id.position), *round.answer));
    }
  } catch (const std::runtime_error& failure) {
    result.error = failure.what();
  }
  const auto measure = [&](const Scoring& scoring) {
    const World& world = scoring.stage.world;
    Scores scores =
        file_.design == Design::kTask ? score_episode(world, replay.task(), replay.episode()) : Scores{};
    result.values = scores.values;
    if (!scoring.embedder.of_text) {
      return;
    }
    World media{.embedder = {.of_text = remembering(scoring.embedder.of_text),
                             .of_image = remembering(scoring.embedder.of_image)}};
    if (painter_ || !file_.images.empty()) {
      media.embedder.photo = [&](const std::string& cluster) { return base64(target(cluster)); };
    }
    // A lacking picture costs only the gains that need it.
    if (painter_ && result.error.empty()) {
      media.renderer = [&](const std::string& text) { return drawn.at(text); };
    }
    add_gains(scores, media,
              {.task = replay.task(),
               .intent = intent(round.place),
               .episode = replay.episode(),
               .judge = world.judge});
    result.values = scores.values;
  };
  try {
    scoring_.use(measure);
  } catch (const std::runtime_error& failure) {
    result.error = failure.what();
  }
  return result;
}

std::string Study::score(const RoundId& id) {
  const std::optional<Round> round = find(id);
  if (!round || !round->needs_scores(record().scoring)) {
    return "";
  }
  const RoundScores scores = scores_of(id, *round);
  store().update(id.participant,
                 [&](Session& session) { session.rounds.at(id.position).scores[record().scoring] = scores; });
  return scores.error;
}

std::vector<RoundId> Study::unscored_rounds() const {
  std::vector<RoundId> rounds;
  for (const Session& session : store().sessions()) {
    for (std::size_t position = 0; position < session.rounds.size(); ++position) {
      if (session.rounds[position].needs_scores(record().scoring)) {
        rounds.push_back({.participant = session.participant, .position = position});
      }
    }
  }
  return rounds;
}

std::size_t score_all(Study& study, int threads, const Observer& observer) {
  const std::vector<RoundId> rounds = study.unscored_rounds();
  const Observer::Tick tick = observer.progress("scoring", rounds.size());
  std::atomic<std::size_t> failures = 0;
  study.work_through(rounds.size(), threads, [&](std::size_t at) {
    if (const std::string error = study.score(rounds[at]); !error.empty()) {
      ++failures;
      observer.warn("a round lacks scores: " + error);
    }
    tick();
  });
  return failures;
}

}  // namespace querist::study
