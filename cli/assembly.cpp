#include "cli/assembly.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "harness/core/hash.hpp"
#include "harness/core/random.hpp"
#include "harness/core/version.hpp"
#include "harness/episode/fingerprint.hpp"
#include "harness/episode/gains.hpp"
#include "harness/episode/selection.hpp"
#include "harness/io/files.hpp"
#include "metrics/text/unicode.hpp"
#include "suites/register.hpp"

namespace querist {
namespace {

std::map<std::string, const Listing*> parts_of(const Registry& registry, const Settings& settings) {
  const SimulatorCatalogs& simulators = registry.simulators;
  std::map<std::string, const Listing*> parts{
      {"suite", &registry.suites.find(settings.suite).listing},
      {"policy", &registry.players.find(settings.policy).listing},
      {"user", &simulators.users.find(settings.user).listing},
      {"patience", &simulators.patiences.find(settings.patience).listing},
      {"judge", &simulators.judges.find(settings.judge).listing}};
  const auto add_if_named = [&](const char* part, const auto& catalog, const std::string& spec) {
    if (!spec.empty()) {
      parts[part] = &catalog.find(spec).listing;
    }
  };
  add_if_named("reference", simulators.references, settings.reference);
  add_if_named("embedder", simulators.embedders, settings.embedder);
  add_if_named("renderer", simulators.renderers, settings.renderer);
  return parts;
}

void check_tasks(const Suite& suite, const DataFiles& files) {
  if (suite.tasks.empty()) {
    throw InputError(
        fmt::format("{}: the file holds no task{}", files.main_path().string(),
                    files.split() == kFileSplit ? "" : " for the split " + quote(files.split())));
  }
  std::set<std::string_view> ids;
  for (const Task& task : suite.tasks) {
    if (!ids.insert(task.id).second) {
      throw InputError(fmt::format("{}: task {}: the id {} occurs twice; the request is {}",
                                   files.main_path().string(), ids.size() + 1, quote(task.id),
                                   quote(task.prompt.request)));
    }
  }
}

/// A file cut at the end of a line still parses, and would give a wrong number under an official name.
bool has_altered_files(const SuiteEntry& entry, const DataFiles& files, const Warn& warn) {
  bool is_altered = false;
  const std::filesystem::path folder = files.main_path().parent_path();
  for (const Download& download : entry.downloads) {
    for (const DataFile& official : download.files) {
      for (const auto& [name, checksum] : files.checksums()) {
        const std::string path = (folder / name).string();
        if (!official.sha256.empty() && checksum != official.sha256 &&
            ("/" + path).ends_with("/" + official.name)) {
          warn(fmt::format(
              "{} is not byte for byte the official file of that name, so scores may not be comparable",
              path));
          is_altered = true;
        }
      }
    }
  }
  return is_altered;
}

Suite load_suite(const SuiteEntry& entry, DataFiles& files, const Options& options, const Warn& warn) {
  Suite suite;
  try {
    suite = entry.load(files, options, warn);
    std::erase_if(suite.tasks, [&, share = options.text("share")](const Task& task) {
      return share != "all" && hashed_split(options.count("seed"), "share:" + task.cluster) != share;
    });
    check_tasks(suite, files);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{} (read as {} data)", error.what(), entry.listing.name));
  }
  suite.name = entry.listing.name;
  return suite;
}

template <typename Part>
Part make_part(const Catalog<SimulatorEntry<Part>>& catalog, std::string_view part, const std::string& name,
               const Settings& settings, Setup setup, Digest& signature) {
  if (name.empty()) {
    return {};
  }
  const SimulatorEntry<Part>& entry = catalog.find(name);
  signature.add(entry.listing.name).add(entry.revision);
  setup.argument = argument_of(name);
  setup.options = Options(part, entry.listing.options, settings.options);
  setup.identify = [&](const std::string& more) { signature.add(more); };
  return entry.make(setup);
}

bool has_context(const Suite& suite) {
  return suite.kind == TaskKind::kAnswer &&
         std::ranges::any_of(suite.tasks, [](const Task& task) { return !task.prompt.context.empty(); });
}

/// A user that is never asked, and a judge that reads nothing, need no files.
std::function<void()> fetcher(const SimulatorCatalogs& simulators, const Settings& settings,
                              const World& world) {
  const bool is_asked = world.ask != AskMode::kNone && !world.suite.ask_ends_episode;
  const bool is_judged = world.suite.kind == TaskKind::kDetails;
  const std::array<std::function<void()>, 2> steps{
      is_asked ? simulators.users.find(settings.user).fetch : nullptr,
      is_judged ? simulators.judges.find(settings.judge).fetch : nullptr};
  return [steps] {
    for (const std::function<void()>& step : steps) {
      if (step) {
        step();
      }
    }
  };
}

}  // namespace

std::map<std::string, OptionSpec> available_options(const Registry& registry, const Settings& settings) {
  std::map<std::string, OptionSpec> options;
  for (const auto& [part, listing] : parts_of(registry, settings)) {
    for (const OptionSpec& option : listing->options) {
      options[part + "." + option.name] = option;
    }
  }
  return options;
}

Settings complete(const Registry& registry, Settings settings) {
  const auto available = available_options(registry, settings);
  Strings keys;
  std::ranges::transform(available, std::back_inserter(keys),
                         [](const auto& option) { return option.first; });
  for (const auto& [key, value] : settings.options) {
    choose("option", key, keys);
  }
  if (choose_enum<AskMode>("asking mode", settings.ask, kAskModeNames) == AskMode::kNone) {
    // Where nothing is asked, these make no difference, so they make none to the signature either.
    settings.patience = Settings{}.patience;
    settings.max_questions.reset();
    std::erase_if(settings.options, [](const auto& option) { return option.first.starts_with("patience."); });
  }
  for (const auto& [part, listing] : parts_of(registry, settings)) {
    const Options options(part, listing->options, settings.options);
    for (const auto& [name, value] : options.values()) {
      settings.options[fmt::format("{}.{}", part, name)] = value;
    }
  }
  return settings;
}

Stage make_stage(const Registry& registry, const Settings& settings, const Warn& warn, const Rules& rules) {
  const SuiteEntry& entry = registry.suites.find(settings.suite);
  const Options options("suite", entry.listing.options, settings.options);
  DataRequest request{.suite = settings.suite,
                      .split = settings.split,
                      .can_be_fetched = !entry.downloads.empty(),
                      .encoding = settings.encoding};
  if (!settings.data.empty()) {
    request.path = settings.data;
  }
  DataFiles files(request, entry.splits, bundled_samples());

  Digest signature;
  Digest information;
  Digest similarity;
  const auto calls = std::make_shared<models::Calls>(warn);
  const SimulatorCatalogs& simulators = registry.simulators;
  calls->follow(rules);
  Suite suite = load_suite(entry, files, options, warn);
  const Setup setup{.calls = calls, .offers_context = rules.user_reads_context && has_context(suite)};
  World world{
      .suite = std::move(suite),
      .user = make_part(simulators.users, "user", settings.user, settings, setup, signature),
      .patience = make_part(simulators.patiences, "patience", settings.patience, settings, setup, signature),
      .judge = make_part(simulators.judges, "judge", settings.judge, settings, setup, signature),
      .reference =
          make_part(simulators.references, "reference", settings.reference, settings, setup, information),
      .embedder = make_part(simulators.embedders, "embedder", settings.embedder, settings, setup, similarity),
      .renderer = make_part(simulators.renderers, "renderer", settings.renderer, settings, setup, similarity),
      .ask = choose_enum<AskMode>("asking mode", settings.ask, kAskModeNames),
      .max_questions = settings.max_questions,
      .seed = settings.seed,
      .question_cost = options.amount("question_cost"),
      .calls = calls,
      .rules = rules};
  world.fetch = fetcher(simulators, settings, world);
  check_gains_apply(world);
  Manifest manifest{.settings = settings,
                    .version = version(),
                    .protocol = world.suite.protocol,
                    .headline = world.suite.headline,
                    .data_fingerprint = data_fingerprint(world.suite),
                    .data_checksums = files.checksums(),
                    .tasks_available = world.suite.tasks.size(),
                    .data_is_altered = !files.is_sample() && has_altered_files(entry, files, warn),
                    .rules = rules};
  manifest.settings.split = files.split();
  manifest.settings.data =
      files.is_sample() ? "" : std::filesystem::absolute(files.main_path()).lexically_normal().string();

  signature.add(manifest.protocol).add(manifest.data_fingerprint).add(settings.ask);
  signature.add(settings.max_questions.value_or(-1)).add(std::to_string(settings.seed));
  const std::map<std::string, Digest*> apart{
      {"reference", &information}, {"embedder", &similarity}, {"renderer", &similarity}};
  // Options at their defaults stay out, so that adding an option later moves no stored signature.
  for (const auto& [key, spec] : available_options(registry, settings)) {
    if (spec.operational) {
      manifest.operation.insert(manifest.settings.options.extract(key));
    } else if (!key.starts_with("policy.") && settings.options.at(key) != spec.fallback) {
      const auto own = apart.find(key.substr(0, key.find('.')));
      (own == apart.end() ? signature : *own->second).add(key).add(settings.options.at(key));
    }
  }
  manifest.signature = signature.hex();
  if (!settings.reference.empty()) {
    manifest.measures["information_gain"] = information.hex();
  }
  if (!settings.embedder.empty()) {
    manifest.measures["similarity_gain"] = similarity.hex();
  }
  return {.world = std::move(world), .manifest = std::move(manifest)};
}

void prepare_models(const World& world, const std::filesystem::path& folder,
                    const std::shared_ptr<models::CostBudget>& budget) {
  world.fetch();
  if (world.calls->are_made()) {
    world.calls->keep_in(folder.empty() ? folder : make_folder(folder));
    world.calls->pay_from(budget);
    world.calls->load_checkpoints();
  }
  if (world.reference.check) {
    world.reference.check();
  }
}

Player make_player(const Registry& registry, const Settings& settings, PlayerRequest request) {
  const PlayerEntry& entry = registry.players.find(settings.policy);
  request.setup = {.argument = argument_of(settings.policy),
                   .options = Options("policy", entry.listing.options, settings.options),
                   .calls = request.world.calls};
  request.encoding = settings.encoding;
  return entry.make(request);
}

std::vector<std::size_t> choose_tasks(const Settings& settings, const Suite& suite) {
  if (!settings.tasks.empty()) {
    return listed_tasks(suite.tasks, read_document(settings.tasks, settings.encoding));
  }
  const std::size_t limit = settings.limit ? static_cast<std::size_t>(*settings.limit) : suite.tasks.size();
  return sample_tasks(suite.tasks, limit, std::stoull(settings.options.at("suite.seed")));
}

}  // namespace querist
