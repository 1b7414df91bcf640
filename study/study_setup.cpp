// The part of Study that runs once, when it starts.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "harness/core/hash.hpp"
#include "harness/io/json.hpp"
#include "metrics/text/unicode.hpp"
#include "study/replay.hpp"
#include "study/study.hpp"

namespace querist::study {
namespace {

void check_suite_fits(const StudyFile& file, const Suite& suite) {
  if (suite.ask_ends_episode) {
    throw InputError(fmt::format(
        "{}: in this protocol a question gets no reply, so a person has nothing to do", file.name));
  }
  const bool is_described =
      suite.kind == TaskKind::kDetails && std::ranges::all_of(suite.tasks, [](const Task& task) {
        return !task.intents.front().description.empty();
      });
  if ((!file.settings.renderer.empty() || !file.images.empty()) && !is_described) {
    throw InputError(
        fmt::format("{}: pictures need tasks that each describe one by its details, as docci's do and custom "
                    "ones may; these {} tasks do not",
                    file.name, suite.name));
  }
}

/// What every command can check, since none of it needs a policy to start.
FixedParts fixed_parts(const StudyFile& file, const Manifest& manifest, const std::vector<Item>& items) {
  Digest tasks;
  tasks.add(manifest.data_fingerprint);
  std::ranges::for_each(items, [&](const Item& item) { tasks.add(item.task); });
  Strings screening;
  for (const ScreeningQuestion& each : file.screening) {
    screening.push_back(
        fmt::format("{} {}, accepting {}", each.question, json_list(each.choices), json_list(each.accepted)));
  }
  Strings arms;
  for (const auto& [name, settings] : file.arms) {
    arms.push_back(
        fmt::format("{} (ask {}{})", name, settings.ask,
                    settings.max_questions ? fmt::format(", at most {}", *settings.max_questions) : ""));
  }
  return {{"design", std::string(kDesignNames.at(static_cast<std::size_t>(file.design)))},
          {"rounds", std::to_string(file.rounds)},
          {"assignment", file.is_between_people ? "between" : "within"},
          {"seed", std::to_string(file.settings.seed)},
          {"tasks", tasks.hex()},
          {"arms", join(arms, ", ")},
          {"consent", file.texts.at("consent")},
          {"instructions", file.texts.at("instructions")},
          {"screening", join(screening, "\n")}};
}

Settings source_of(const Settings& settings) {
  Settings source{.suite = settings.suite,
                  .data = settings.data,
                  .split = settings.split,
                  .seed = settings.seed,
                  .options = settings.options,
                  .encoding = settings.encoding};
  std::erase_if(source.options, [](const auto& option) { return part_of_option(option.first) != "suite"; });
  return source;
}

}  // namespace

Study::Study(const Catalogs& catalogs, const StudyRequest& request, Purpose purpose, const Observer& observer)
    : file_(parse_study(catalogs, read_document(request.file), observer.warn)),
      scoring_(
          [this, &catalogs, warn = observer.warn] {
            return make_scoring(catalogs, file_.settings, file_.design == Design::kTask, warn);
          },
          file_.limits.concurrency) {
  const std::shared_ptr<const Scoring> scoring = scoring_.current();
  const World& world = scoring->stage.world;
  check_suite_fits(file_, world.suite);
  if (world.reference.check) {
    world.reference.check();
  }
  choose_items();
  const auto builder = [&](auto make, const Settings& settings) {
    return [make, &catalogs, &settings, warn = observer.warn] { return make(catalogs, settings, warn); };
  };
  for (const Arm& arm : file_.arms) {
    worlds_.emplace(arm.name, dialogue_world(world, arm.settings));
    if (purpose != Purpose::kScore) {
      assistants_.try_emplace(arm.name, builder(make_assistant, arm.settings), file_.limits.concurrency);
    }
  }
  if (!file_.settings.renderer.empty()) {
    painter_.emplace(builder(make_painter, file_.settings), file_.limits.concurrency);
  }
  if (purpose == Purpose::kRehearse) {
    stand_in_.emplace(builder(make_stand_in, file_.settings), file_.limits.concurrency);
  }
  folder_.emplace(request.out, claim(request, purpose));
  draw_targets(observer);
}

void Study::choose_items() {
  const std::shared_ptr<const Scoring> scoring = scoring_.current();
  const Suite& suite = scoring->stage.world.suite;
  assignment_ = {
      .rounds = file_.rounds, .is_between_people = file_.is_between_people, .seed = file_.settings.seed};
  std::ranges::transform(file_.arms, std::back_inserter(assignment_.arms), &Arm::name);
  std::set<std::string> clusters;
  std::vector<Task> chosen;
  for (const std::size_t position : choose_tasks(file_.settings, suite)) {
    const Task& task = suite.tasks[position];
    // Tasks on one picture differ only in their requests, which people write themselves in the image design.
    if (clusters.insert(task.cluster).second || file_.design == Design::kTask) {
      assignment_.items.push_back({.task = task.id, .cluster = task.cluster});
      tasks_.emplace(task.id, chosen.emplace_back(task));
    }
  }
  if (clusters.size() < file_.rounds) {
    throw InputError(
        fmt::format("{}: nobody may meet a story, table or picture twice, so {} rounds need as many, and the "
                    "tasks have {}",
                    file_.name, file_.rounds, clusters.size()));
  }
  if (!file_.images.empty()) {
    pictures_ = find_pictures(file_.images, chosen);
  }
}

StudyClaim Study::claim(const StudyRequest& request, Purpose purpose) const {
  const std::shared_ptr<const Scoring> scoring = scoring_.current();
  const Manifest& manifest = scoring->stage.manifest;
  StudyClaim claim{.record = {.title = file_.title,
                              .is_rehearsal = purpose == Purpose::kRehearse,
                              .design = file_.design,
                              .arms = assignment_.arms,
                              .min_minutes = file_.min_minutes,
                              .source = source_of(manifest.settings),
                              .data_fingerprint = manifest.data_fingerprint,
                              .headline = file_.design == Design::kTask ? manifest.headline : "",
                              .scoring = scoring->identity,
                              .scored_by = scoring->description,
                              .fixed = fixed_parts(file_, manifest, assignment_.items)},
                   .is_scoring_unknown = scoring->is_unknown,
                   .resume = request.resume,
                   .only_scores = purpose == Purpose::kScore};
  std::ranges::transform(file_.screening, std::back_inserter(claim.record.screening),
                         &ScreeningQuestion::question);
  claim.record.fixed.insert({{"images", pictures_.fingerprint}, {"renderer", ""}});
  const auto add = [&](const std::string& name, const ModelPart& part) {
    claim.record.fixed[name] = part.identity;
    if (part.is_unknown) {
      claim.unknown_parts.insert("the " + name);
    }
  };
  for (const auto& [name, assistant] : assistants_) {
    add("arm " + name, *assistant.current());
  }
  if (painter_) {
    add("renderer", *painter_->current());
  }
  if (stand_in_) {
    add("simulated user", *stand_in_->current());
  }
  return claim;
}

/// Without a folder of pictures, each task's is drawn from its full description, as in a run.
void Study::draw_targets(const Observer& observer) {
  if (!painter_ || !file_.images.empty()) {
    return;
  }
  const Observer::Tick tick = observer.progress("the tasks' pictures", tasks_.size());
  for (const auto& [id, task] : tasks_) {
    picture(PictureName::of_target(task.cluster), task.intents.front().description);
    tick();
  }
}

}  // namespace querist::study
