#include "study/analysis/beside_people.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "harness/core/numbers.hpp"
#include "harness/experiment/checkpoints.hpp"
#include "harness/experiment/experiment.hpp"
#include "metrics/stats/agreement.hpp"
#include "metrics/stats/confusion.hpp"
#include "metrics/text/unicode.hpp"
#include "simulators/free_text.hpp"
#include "study/analysis/measures.hpp"

namespace querist::study {
namespace {

/// What one side said in a round.
struct Telling {
  /// For each hidden detail, whether the replies gave it.
  std::vector<bool> told;
  double words_per_reply = 0;

  [[nodiscard]] double share() const {
    return ratio(std::count(told.begin(), told.end(), true), told.size());
  }
};

/// Reads a person's replies and a simulated user's in the same way, and does not ask the latter what it
/// meant. The judge can read statements about a picture. Other replies, such as "Yes", go by the rule for
/// free text.
Telling telling_of(const World& world, const Task& task, const Intent& intent,
                   const std::vector<Exchange>& dialogue) {
  Strings replies;
  Addressed addressed;
  for (const Exchange& exchange : dialogue) {
    const Conversation conversation{
        .prompt = task.prompt, .intent = intent, .dialogue = dialogue, .addressed = addressed};
    addressed.push_back(details_in(conversation, exchange.question, exchange.reply));
    replies.push_back(exchange.reply);
  }
  Telling telling{.words_per_reply = ratio(split_words(join(replies, " ")).size(), replies.size())};
  const std::vector<bool> judged = intent.kind == TaskKind::kDetails && hidden_count(intent) > 0
                                       ? stated_in(world.judge, hidden_details(intent), join(replies, "\n"))
                                       : std::vector<bool>(hidden_count(intent));
  for (std::size_t at = 0; at < intent.details.size(); ++at) {
    if (intent.details[at].hidden) {
      telling.told.push_back(judged.at(telling.told.size()) || turn_of(addressed, at).has_value());
    }
  }
  return telling;
}

World world_of_study(const Catalogs& catalogs, const ValidateRequest& request, const StudyRecord& record,
                     const Warn& warn) {
  Settings settings = only_cell(
      given_flags({{"suite", {record.source.suite}}, {"user", {request.user}}, {"judge", {request.judge}}},
                  request.options));
  settings.data = request.data.empty() || record.source.data.empty() ? record.source.data : request.data;
  settings.split = record.source.split == kFileSplit ? "" : record.source.split;
  settings.encoding = record.source.encoding;
  settings.seed = record.source.seed;
  settings.options.insert(record.source.options.begin(), record.source.options.end());
  settings = complete(catalogs, settings);
  pin_checkpoints(settings, warn);
  Stage stage = make_stage(catalogs, settings, warn);
  if (stage.manifest.data_fingerprint != record.data_fingerprint) {
    throw InputError(
        fmt::format("{} no longer holds the tasks that the study's people played; --data says where they are",
                    stage.manifest.settings.data));
  }
  stage.world.fetch();
  stage.world.models->open_session({.budget = models::make_budget(request.max_cost), .is_private = true});
  stage.world.models->start();
  return std::move(stage.world);
}

/// One round as the person played it, and as the simulated user did. An outage leaves the latter unset.
struct Pairing {
  const MeasuredRound* source = nullptr;
  Telling person;
  std::optional<Telling> simulated;
};

using Observations = std::vector<std::vector<double>>;

validation::Sample sample_of(
    const std::vector<Pairing>& pairings, const std::string& arm,
    const std::function<Observations(const Telling& simulated, const Telling& person)>& observe) {
  validation::Sample sample;
  std::map<std::string, ClusterSum> participants;
  for (const auto& [source, person, simulated] : pairings) {
    if (arm.empty() || source->round->place.arm == arm) {
      sample.missing += simulated ? 0U : 1U;
      for (const std::vector<double>& statistics : simulated ? observe(*simulated, person) : Observations{}) {
        participants[source->session->participant].add(statistics);
      }
    }
  }
  std::ranges::transform(participants, std::back_inserter(sample.clusters),
                         [](const auto& each) { return each.second; });
  return sample;
}

validation::Findings findings_of(const std::vector<Pairing>& pairings, const StudyRecord& record) {
  validation::Findings findings;
  const auto add = [&](const std::string& subject, const std::string& measure,
                       const validation::Sample& sample) {
    findings.push_back(sample.mean(subject, measure));
    if (!sample.clusters.empty()) {
      findings.back().reference = sample.mean(subject, measure, 1).estimate.value;
    }
    findings.push_back(sample.mean(subject, measure + ", less people's", 2));
  };
  const auto both = [](double simulated, double person) {
    return Observations{{simulated, person, simulated - person}};
  };
  const auto shares = [&](const Telling& simulated, const Telling& person) {
    return person.told.empty() ? Observations{} : both(simulated.share(), person.share());
  };
  add("all arms", "share told", sample_of(pairings, "", shares));
  findings.push_back(sample_of(pairings, "", [](const Telling& simulated, const Telling& person) {
                       Observations cells;
                       for (std::size_t at = 0; at < person.told.size(); ++at) {
                         cells.push_back(confusion(simulated.told[at], person.told[at]));
                       }
                       return cells;
                     }).formula("all arms", "kappa of details told", cohens_kappa));
  add("all arms", "words per reply",
      sample_of(pairings, "", [&](const Telling& simulated, const Telling& person) {
        return both(simulated.words_per_reply, person.words_per_reply);
      }));
  for (const std::string& arm : record.arms) {
    add("arm " + arm, "share told", sample_of(pairings, arm, shares));
  }
  for (validation::Finding& finding : findings) {
    finding.note = record.is_rehearsal ? "REHEARSAL: the people are simulated too" : "";
  }
  return findings;
}

}  // namespace

validation::Findings beside_people(const Catalogs& catalogs, const ValidateRequest& request,
                                   const std::string& folder, const Observer& observer) {
  const StudyData data(open_study(folder), std::nullopt);
  if (data.record().design != Design::kTask) {
    throw InputError(fmt::format(
        R"({}: its people looked at a picture, which a simulated user cannot; --study needs design = "task")",
        folder));
  }
  std::vector<Pairing> pairings;
  for (const MeasuredRound& each : data.rounds()) {
    if (each.left_out.empty() && !each.round->dialogue().empty()) {
      pairings.push_back({.source = &each});
    }
  }
  if (pairings.empty()) {
    throw InputError(fmt::format("{}: nobody who counts in an analysis has answered a question yet", folder));
  }
  const World world = world_of_study(catalogs, request, data.record(), observer.warn);
  work_through(pairings.size(), *world.models, request.threads, observer, [&](std::size_t at) {
    const Round& round = *pairings[at].source->round;
    const auto task = std::ranges::find(world.suite.tasks, round.place.task, &Task::id);
    if (task == world.suite.tasks.end()) {
      throw InputError(fmt::format("{}: the data has no task {}", folder, quote(round.place.task)));
    }
    Strings questions;
    std::ranges::transform(round.dialogue(), std::back_inserter(questions), &Exchange::question);
    try {
      const Episode simulated = validation::converse(world, *task, questions, round.place.repeat);
      const Intent& intent = task->intents.at(simulated.intent);
      pairings[at].person = telling_of(world, *task, intent, round.dialogue());
      pairings[at].simulated = telling_of(world, *task, intent, simulated.dialogue);
    } catch (const Outage& outage) {
      observer.warn(std::string("a round is left out: ") + outage.what());
    }
  });
  return findings_of(pairings, data.record());
}

}  // namespace querist::study
