#include "harness/experiment/stage.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "harness/core/hash.hpp"
#include "harness/core/random.hpp"
#include "harness/core/version.hpp"
#include "harness/episode/fingerprint.hpp"
#include "harness/episode/gains.hpp"
#include "harness/episode/selection.hpp"
#include "harness/io/faults.hpp"
#include "harness/io/limits.hpp"
#include "harness/text/profile.hpp"
#include "metrics/text/unicode.hpp"

namespace querist {
namespace {

/// The listings of the suite and of each role that the settings fill, by the prefix of their options.
std::map<std::string, const Listing*> parts_of(const Catalogs& catalogs, const Settings& settings) {
  std::map<std::string, const Listing*> parts{{"suite", &catalogs.suites.find(settings.suite).listing}};
  catalogs.for_each_role([&](const Role& role, const auto& catalog) {
    if (const Spec& spec = settings.*role.spec; !spec.empty()) {
      parts.emplace(role.name, &catalog.find(spec).listing);
    }
  });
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
  } catch (const InputFaults& error) {
    throw InputFaults(fmt::format("{} (read as {} data)", error.what(), entry.folder()), error.faults);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{} (read as {} data)", error.what(), entry.folder()));
  }
  suite.name = entry.folder();
  return suite;
}

/// A table must not pass a user's own tasks off as a built-in benchmark.
void check_benchmark_name(const Catalogs& catalogs, const Suite& suite, const DataFiles& files) {
  const std::string name = without_version(suite.benchmark);
  for (const SuiteEntry& entry : catalogs.suites.entries()) {
    if (!entry.downloads.empty() && comparable_value(name) == comparable_value(entry.folder())) {
      throw InputError(fmt::format("{}: {} is the name of a built-in suite; give the benchmark another",
                                   files.main_path().string(), quote(name)));
    }
  }
}

/// Builds the roles of a world, and hashes who they are. Stored signatures depend on the order in which
/// things are added to these digests.
class PartBuilder {
 public:
  PartBuilder(const Settings& settings, Setup setup) : settings_(&settings), setup_(std::move(setup)) {}

  /// Returns an unset part where nobody plays the role.
  template <typename Part>
  Part operator()(const Catalog<SimulatorEntry<Part>>& catalog) {
    const Spec& spec = settings_->*find_role(catalog.kind())->spec;
    if (spec.empty()) {
      return {};
    }
    const SimulatorEntry<Part>& entry = catalog.find(spec);
    const auto identify = [&](const std::string& field) {
      digest_for(catalog.kind()).add(field);
      roles_[catalog.kind()].add(field);
    };
    identify(entry.listing.name);
    identify(entry.revision);
    Setup setup = setup_;
    setup.argument = spec.argument();
    setup.options = Options(catalog.kind(), entry.listing.options, settings_->options);
    setup.identify = identify;
    return entry.make(setup);
  }

  void add_to_signature(const std::string& field) { signature_.add(field); }

  /// Adds the data and the settings, and sets the manifest's signature and those of its measures.
  void sign(Manifest& manifest, const std::map<std::string, OptionSpec>& options) {
    signature_.add(manifest.protocol).add(manifest.data_fingerprint).add(settings_->ask);
    signature_.add(settings_->max_questions.value_or(-1)).add(std::to_string(settings_->seed));
    // Options at their defaults stay out, so that adding an option later moves no stored signature.
    for (const auto& [key, spec] : options) {
      const std::string& value = settings_->options.at(key);
      if (!spec.operational && part_of_option(key) != "policy" && value != spec.fallback) {
        digest_for(part_of_option(key)).add(key).add(value);
      }
    }
    manifest.signature = signature_.hex();
    for (auto& [measure, digest] : measures_) {
      manifest.measures.emplace(measure, digest.hex());
    }
    for (const auto& [role, digest] : roles_) {
      manifest.roles.emplace(role, digest.hex());
    }
  }

 private:
  Digest& digest_for(std::string_view part) {
    const Role* role = find_role(part);
    return role != nullptr && !role->measure.empty() ? measures_[role->measure] : signature_;
  }

  const Settings* settings_;
  Setup setup_;
  Digest signature_;
  std::map<std::string_view, Digest> measures_;
  std::map<std::string, Digest> roles_;
};

bool has_labelled_facts(const Suite& suite) {
  return suite.kind == TaskKind::kFacts && std::ranges::any_of(suite.tasks, [](const Task& task) {
           return std::ranges::any_of(task.intents.front().details,
                                      [](const Detail& fact) { return !fact.category.empty(); });
         });
}

bool has_context(const Suite& suite) {
  return suite.kind == TaskKind::kAnswer &&
         std::ranges::any_of(suite.tasks, [](const Task& task) { return !task.prompt.context.empty(); });
}

/// A user that is never asked, and a judge that reads nothing, need no files.
std::function<void()> fetcher(const Catalogs& catalogs, const Settings& settings, const World& world) {
  const bool is_asked = world.ask != AskMode::kNone && !world.suite.ask_ends_episode;
  const bool is_judged = world.suite.kind == TaskKind::kDetails || world.suite.needs_judge;
  const std::array<std::function<void()>, 2> steps{
      is_asked ? catalogs.users.find(settings.user).fetch : nullptr,
      is_judged ? catalogs.judges.find(settings.judge).fetch : nullptr};
  return [steps] {
    for (const std::function<void()>& step : steps) {
      if (step) {
        step();
      }
    }
  };
}

}  // namespace

std::map<std::string, OptionSpec> available_options(const Catalogs& catalogs, const Settings& settings) {
  std::map<std::string, OptionSpec> options;
  for (const auto& [part, listing] : parts_of(catalogs, settings)) {
    for (const OptionSpec& option : listing->options_with(settings.options)) {
      options[part + "." + option.name] = option;
    }
  }
  return options;
}

Settings complete(const Catalogs& catalogs, Settings settings) {
  const auto available = available_options(catalogs, settings);
  Strings keys;
  std::ranges::transform(available, std::back_inserter(keys),
                         [](const auto& option) { return option.first; });
  if (settings.policy.is_plugin()) {
    keys.push_back(fmt::format("{}NAME, for one that the plugin declares", kOwnOptionPrefix));
  }
  for (const auto& [key, value] : settings.options) {
    choose("option", key, keys);
  }
  if (choose_enum<AskMode>("asking mode", settings.ask, kAskModeNames) == AskMode::kNone) {
    // Where nothing is asked, these make no difference, so they make none to the signature either.
    settings.patience = Settings{}.patience;
    settings.max_questions.reset();
    drop_options(settings.options, "patience");
  }
  for (const auto& [part, listing] : parts_of(catalogs, settings)) {
    const Options options(part, listing->options_with(settings.options), settings.options);
    for (const auto& [name, value] : options.values()) {
      settings.options[fmt::format("{}.{}", part, name)] = value;
    }
  }
  return settings;
}

Stage make_stage(const Catalogs& catalogs, const Settings& settings, const Warn& warn, const Rules& rules,
                 std::shared_ptr<models::Connections> checkpoints) {
  const SuiteEntry& entry = catalogs.suites.find(settings.suite);
  const Options options("suite", entry.listing.options, settings.options);
  DataRequest request{.suite = entry.folder(),
                      .split = settings.split,
                      .can_be_fetched = !entry.downloads.empty(),
                      .encoding = settings.encoding};
  if (!settings.data.empty()) {
    request.path = settings.data;
  }
  DataFiles files(request, entry.splits, catalogs.samples);

  const auto pool = std::make_shared<models::ModelPool>(warn, rules, std::move(checkpoints));
  Suite suite = load_suite(entry, files, options, warn);
  check_benchmark_name(catalogs, suite, files);
  PartBuilder build(settings, {.models = pool,
                               .offers_context = rules.user_reads_context && has_context(suite),
                               .has_labelled_facts = has_labelled_facts(suite)});
  World world{.suite = std::move(suite),
              .user = build(catalogs.users),
              .patience = build(catalogs.patiences),
              .judge = build(catalogs.judges),
              .reference = build(catalogs.references),
              .embedder = build(catalogs.embedders),
              .renderer = build(catalogs.renderers),
              .answerer = build(catalogs.answerers),
              .scorer = build(catalogs.scorers),
              .ask = choose_enum<AskMode>("asking mode", settings.ask, kAskModeNames),
              .max_questions = settings.max_questions,
              .seed = settings.seed,
              .question_cost = options.amount("question_cost"),
              .models = pool,
              .rules = rules};
  world.fetch = fetcher(catalogs, settings, world);
  check_gains_apply(world);
  if (world.answerer && world.suite.ask_ends_episode) {
    throw InputError(
        "--answerer needs a dialogue to answer from, and in this protocol a question gets no reply");
  }
  if (world.scorer) {
    world.suite.headline = kScorerMetric;
    build.add_to_signature(meta_fingerprint(world.suite));
  }
  Manifest manifest{.settings = settings,
                    .version = version(),
                    .protocol = world.suite.protocol,
                    .benchmark = world.suite.benchmark,
                    .headline = world.suite.headline,
                    .data_fingerprint = data_fingerprint(world.suite),
                    .data_checksums = files.checksums(),
                    .tasks_available = world.suite.tasks.size(),
                    .data_is_altered = !files.is_sample() && has_altered_files(entry, files, warn),
                    .rules = rules};
  manifest.settings.split = files.split();
  manifest.settings.data =
      files.is_sample() ? "" : std::filesystem::absolute(files.main_path()).lexically_normal().string();
  const std::map<std::string, OptionSpec> available = available_options(catalogs, settings);
  for (const auto& [key, spec] : available) {
    if (spec.operational) {
      manifest.operation.insert(manifest.settings.options.extract(key));
    }
  }
  build.sign(manifest, available);
  return {.world = std::move(world), .manifest = std::move(manifest)};
}

void prepare_models(const World& world, const std::filesystem::path& folder,
                    const std::shared_ptr<models::CostBudget>& budget) {
  world.fetch();
  world.models->open_session({.folder = folder, .budget = budget});
  world.models->start();
  if (world.reference.check) {
    world.reference.check();
  }
}

Player make_player(const Catalogs& catalogs, const Settings& settings, PlayerRequest request) {
  const PlayerEntry& entry = catalogs.players.find(settings.policy);
  request.setup = {
      .argument = settings.policy.argument(),
      .options = Options("policy", entry.listing.options_with(settings.options), settings.options),
      .models = request.world.models};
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

void describe_tasks(Manifest& manifest, const Suite& suite, const std::vector<std::size_t>& tasks) {
  Digest ids;
  for (const std::size_t position : tasks) {
    ids.add(suite.tasks[position].id);
  }
  manifest.task_count = tasks.size();
  manifest.tasks_fingerprint = ids.hex();
  if (episode_count(manifest) > kMostEpisodes) {
    throw InputError(
        fmt::format("{} tasks and --repeats {} make over {} episodes, which is the limit for a run",
                    tasks.size(), manifest.settings.repeats, kMostEpisodes));
  }
}

}  // namespace querist
