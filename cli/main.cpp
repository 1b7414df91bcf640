#include <CLI/CLI.hpp>
#include <algorithm>
#include <functional>
#include <memory>

#include "cli/commands.hpp"
#include "cli/completions.hpp"
#include "cli/console.hpp"
#include "cli/guard.hpp"
#include "cli/validate.hpp"
#include "harness/core/numbers.hpp"
#include "harness/core/version.hpp"
#include "harness/text/words.hpp"
#include "metrics/text/unicode.hpp"

namespace querist {
namespace {

constexpr const char* kResumeHelp =
    "Reuses the stored work of a model or plugin that has no revision; you vouch that it is unchanged";

/// Declares a subcommand, whose arguments live as long as it does.
template <typename Arguments>
std::pair<CLI::App&, Arguments&> add_command(CLI::App& parent, const std::string& name,
                                             const std::string& about, Exit (*command)(const Arguments&),
                                             Exit& status) {
  const auto arguments = std::make_shared<Arguments>();
  CLI::App& app = *parent.add_subcommand(name, about);
  app.callback([arguments, command, &status] { status = command(*arguments); });
  if constexpr (requires { arguments->json; }) {
    app.add_flag("--json", arguments->json, "Prints the results as JSON");
  }
  if constexpr (requires { arguments->threads; }) {
    app.add_option("--threads", arguments->threads, "Default: one for each core")
        ->check(CLI::Range(1, kMostThreads));
  }
  if constexpr (requires { arguments->over; }) {
    app.add_option("--over", arguments->over,
                   "The tag that tells training seeds apart, whose spread then enters the error");
    app.add_flag("--on-common", arguments->on_common, "Uses only the tasks and suites that the runs share");
  }
  if constexpr (requires { arguments->encoding; }) {
    app.add_option("--encoding", arguments->encoding,
                   "The encoding of a file that is not UTF-8, such as windows-1252");
  }
  if constexpr (requires { arguments->resume; }) {
    app.add_flag("--resume", arguments->resume, kResumeHelp);
  }
  if constexpr (requires { arguments->max_cost; }) {
    app.add_option("--max-cost", arguments->max_cost,
                   "Stops once this much is spent on models, earlier attempts included")
        ->check([](const std::string& text) {
          return parse_number<double>(text) >= 0 ? "" : "must be a number, 0 or more";
        });
  }
  return {app, *arguments};
}

/// A flag that may be repeated, with one value each time.
CLI::Option* add_repeatable(CLI::App& app, const std::string& name, Strings& values,
                            const std::string& help) {
  // Bound to a vector, the parser would split "[a, b]" into two values.
  const CLI::callback_t keep = [&values](const CLI::results_t& given) {
    values = given;
    return true;
  };
  return app.add_option(name, keep, help)->take_all()->type_name("TEXT");
}

void add_grid(CLI::App& app, GridArguments& arguments) {
  app.add_option("experiment", arguments.experiment,
                 "A TOML file with the flags' names as keys; flags override it");
  app.add_option("--out", arguments.out, "The folder for the results");
  CLI::Option* resume = app.add_flag("--resume", arguments.reuse.resume, kResumeHelp);
  app.add_flag("--overwrite", arguments.reuse.overwrite,
               "Removes what these runs stored before, and starts again")
      ->excludes(resume);
  for (const GridFlag& flag : grid_flags()) {
    add_repeatable(app, "--" + std::string(flag.name), arguments.axes[std::string(flag.name)],
                   std::string(flag.help));
  }
  app.add_option(
         "--concurrency", arguments.concurrency,
         "The most episodes that wait at once (default: 16 for a model; for a plugin, all that it takes)")
      ->check(CLI::Range(1, kMostThreads));
  app.add_flag("--retry-failed", arguments.retry_failed,
               "Plays the episodes that ended in a policy error again");
  add_repeatable(app, "--tag", arguments.tags, "KEY=VALUE, kept with the run");
  add_repeatable(app, "--set", arguments.options, "PART.OPTION=VALUE; `querist list` shows the options");
}

void add_run(CLI::App& parent, Exit& status) {
  auto [app, arguments] = add_command(parent, "run", "Runs policies on suites; a repeated flag spans a grid",
                                      run_command, status);
  add_grid(app, arguments);
  app.add_option("--shard", arguments.shard,
                 "I/N: plays every Nth task, counting from 0; `merge` joins the shards");
  app.add_option("--replay", arguments.replay,
                 "Takes every model's replies from this run, and calls no server")
      ->check(CLI::ExistingDirectory);
  app.add_flag("--dry-run", arguments.dry_run, "Estimates the calls, tokens and cost, and runs nothing");
}

void add_cluster_commands(CLI::App& parent, Exit& status) {
  auto [merge, merged] =
      add_command(parent, "merge", "Joins the shards of a run or a grid", merge_command, status);
  merge.add_option("shards", merged.shards, "Shards, or folders of them")->required();
  merge.add_option("--out", merged.out, "The folder for the whole run")->required();

  auto [submit, submitted] = add_command(
      parent, "submit", "Runs a grid on Slurm; again, only what is unfinished", submit_command, status);
  add_grid(submit, submitted);
  submit.get_option("--threads")->description("Default: the cores that Slurm gives each task");
  submit.add_option("--shards", submitted.shards, "The array's tasks for each run (default: 1)")
      ->check(CLI::Range(std::size_t{1}, kMostShards));
  add_repeatable(submit, "--slurm", submitted.slurm, "OPTION=VALUE, for sbatch, as in partition=gpu");
  submit.add_flag("--wait", submitted.wait, "Waits for the merge, and prints the results");
  submit.add_flag("--dry-run", submitted.dry_run, "Prints the scripts, and submits nothing");
}

void add_score(CLI::App& parent, Exit& status) {
  auto [app, arguments] =
      add_command(parent, "score", "Scores predictions against references", score_command, status);
  app.add_option("file", arguments.file,
                 R"(Lines of {"prediction": "...", "references": ["..."]}; - is standard input)")
      ->required();
  add_repeatable(app, "--metric", arguments.metrics,
                 "bleu, rouge1, rouge2, rougeL, rougeLsum, em, f1 or coqa_f1")
      ->delimiter(',')
      ->required();
  add_repeatable(app, "--tokenize", arguments.tokenizers,
                 "For BLEU: 13a (default), intl, zh, char or none. For ROUGE: unicode or ascii")
      ->delimiter(',');
  app.add_option("--smooth,--smooth-method", arguments.smoothing,
                 "BLEU's smoothing: exp (default), floor, add-k or none");
  app.add_option("--smooth-value", arguments.smoothing_value, "Default: 0.1 for floor, 1 for add-k")
      ->check(CLI::Range(0.0, 1e9));
  app.add_flag("--lowercase", arguments.lowercase, "BLEU ignores case");
  app.add_flag("--stem", arguments.stem, "ROUGE compares Porter stems");
  app.add_option("--normalize", arguments.normalizer,
                 "Whose rules em and f1 follow: squad (default), nq or triviaqa");
  app.add_flag("--per-item", arguments.per_item,
               "Prints a line of JSON for each item; BLEU is then sentence BLEU");
}

void add_rescore(CLI::App& parent, Exit& status) {
  auto [app, arguments] =
      add_command(parent, "rescore", "Scores recorded dialogues again", rescore_command, status);
  app.add_option("runs", arguments.runs, "Runs, or folders of runs")->required();
  app.add_option("--out", arguments.out, "The folder for the results; needed if any setting changes");
  for (const Role& role : kRoles) {
    if (const std::string name(role.name); role.only_scores) {
      app.add_option("--" + name, arguments.changes.parts[name], "As in `querist run`");
    }
  }
  app.add_option("--data", arguments.changes.data, "Where the run's data is now");
  add_repeatable(app, "--set", arguments.changes.options,
                 "PART.OPTION=VALUE, for an option that changes scores alone");
}

void add_audit(CLI::App& parent, Exit& status) {
  auto [app, arguments] =
      add_command(parent, "audit", "Checks what a run's user gave away, and why", audit_command, status);
  app.add_option("run", arguments.run, "A run")->required();
  app.add_option("--judge", arguments.changes.parts["judge"],
                 "semantic, lexical or llm:MODEL (default: the run's judge)");
  app.add_option("--prompt", arguments.prompt, "A file in place of `querist prompt auditor`");
  app.add_option("--data", arguments.changes.data, "Where the run's data is now");
  add_repeatable(app, "--set", arguments.changes.options, "judge.OPTION=VALUE");
  app.add_option("--out", arguments.out,
                 "A folder for audit.json and a model's replies, so that the audit can resume");
  app.add_flag("--replies", arguments.replies, "Lists each reply's verdicts");
}

void add_validate(CLI::App& parent, Exit& status) {
  auto [app, arguments] = add_command(
      parent, "validate", "Measures a user and a judge against outside labels, and against cheats",
      validate_command, status);
  app.add_option("--user", arguments.user, "As in `querist run`");
  app.add_option("--judge", arguments.judge, "As in `querist run`");
  add_repeatable(app, "--set", arguments.options, "user.OPTION=VALUE or judge.OPTION=VALUE");
  app.add_option("--only", arguments.sections,
                 "Some of judge, replay, people, cheats, fixed and ranks (default: all)")
      ->delimiter(',');
  app.add_option("--half", arguments.half,
                 "held-out (default), tuning or both: the semantic user and judge were tuned on one half");
  app.add_option("--limit", arguments.limit,
                 "The most tasks from each data set (default: all that have labels, and 100 of each suite)")
      ->check(CLI::Range(1, std::numeric_limits<int>::max()));
  app.add_option("--against", arguments.against,
                 "The user under which the policies' ranks are compared (default: scripted)");
  add_repeatable(app, "--policy", arguments.policies, "A policy to rank, beside the built-in ones");
  app.add_option("--data", arguments.data,
                 "A folder with one for each data set (default: $QUERIST_DATA, then the fetched data)");
}

void add_synth(CLI::App& parent, Exit& status) {
  auto [app, arguments] = add_command(parent, "synth", "Has a model write instances for docci or movielens",
                                      synth_command, status);
  app.add_option("--model", arguments.model, "The writer, as NAME@URL")->required();
  app.add_option("--out", arguments.out, "The folder for the instances")->required();
  for (const std::string flag : {"suite", "data", "encoding", "split", "limit"}) {
    add_repeatable(app, "--" + flag, arguments.axes[flag], "As in `querist run`");
  }
  add_repeatable(app, "--judge", arguments.axes["judge"],
                 "Checks requests, beside the lexical judge (default: the writer)");
  app.add_option("--concurrency", arguments.concurrency, "Default: 16")->check(CLI::Range(1, kMostThreads));
  add_repeatable(app, "--set", arguments.options, "PART.OPTION=VALUE, for the writer, judge or suite");
}

void add_train(CLI::App& parent, Exit& status) {
  auto [app, arguments] =
      add_command(parent, "train", "Trains a LoRA adapter by a recipe; a repeated value spans a sweep",
                  train_command, status);
  app.add_option("recipe", arguments.recipe, "A TOML file; flags override it")->required();
  app.add_option("--out", arguments.out, "The folder for the checkpoint; the same command again resumes");
  app.add_option("--model", arguments.model, "The model to start from: a folder, or hf:ORG/NAME");
  app.add_option("--concurrency", arguments.concurrency,
                 "The most episodes that wait on a served user or judge (default: 16)")
      ->check(CLI::Range(1, kMostThreads));
  for (const GridFlag& flag : grid_flags()) {
    if (!is_one_of(flag.name, kNotInRecipes)) {
      add_repeatable(app, "--" + std::string(flag.name), arguments.axes[std::string(flag.name)],
                     "As in `querist run`");
    }
  }
  add_repeatable(app, "--set", arguments.options,
                 "TABLE.KEY=VALUE, as in train.steps=10, or PART.OPTION=VALUE");
}

void add_env(CLI::App& parent, Exit& status) {
  auto [app, arguments] =
      add_command(parent, "env", "Serves the environment over JSON Lines, to train with other tools",
                  env_command, status);
  for (const GridFlag& flag : grid_flags()) {
    if (!is_one_of(flag.name, "policy repeats name")) {
      add_repeatable(app, "--" + std::string(flag.name), arguments.axes[std::string(flag.name)],
                     std::string(flag.help));
    }
  }
  app.add_option("--concurrency", arguments.concurrency, "The most steps that wait on a model (default: 16)")
      ->check(CLI::Range(1, kMostThreads));
  add_repeatable(app, "--set", arguments.options, "PART.OPTION=VALUE, or policy.prompt=FILE");
}

void add_export(CLI::App& parent, Exit& status) {
  auto [app, arguments] =
      add_command(parent, "export", "Writes runs as tidy CSV, or a suite's tasks in the custom format",
                  export_command, status);
  CLI::Option* runs = app.add_option("runs", arguments.runs, "Runs, or folders of runs");
  app.add_option("--out", arguments.out, "The file to write (default: standard output)");
  CLI::Option* summary =
      app.add_flag("--summary", arguments.summary, "A row for each run and metric, and not each episode")
          ->needs(runs);
  app.add_flag("--text", arguments.text, "Adds the dialogue and the answer")->excludes(summary)->needs(runs);
  for (const std::string flag : {"suite", "data", "encoding", "split", "limit", "tasks"}) {
    add_repeatable(app, "--" + flag, arguments.task_axes[flag], "For tasks: as in `querist run`");
  }
  add_repeatable(app, "--set", arguments.options, "For tasks: suite.OPTION=VALUE");
}

void add_pair(CLI::App& app, PairArguments& arguments) {
  app.add_option("base", arguments.base, "A run, or a folder of runs")->required();
  app.add_option("candidate", arguments.candidate, "The run, or folder of runs, to compare with the base")
      ->required();
  add_repeatable(app, "--metric", arguments.metrics, "Default: headline, which is each suite's own")
      ->delimiter(',');
}

void add_comparisons(CLI::App& parent, Exit& status) {
  auto [compare, compared] = add_command(parent, "compare", "Asks whether a candidate is worse than its base",
                                         compare_command, status);
  add_pair(compare, compared);
  add_repeatable(
      compare, "--margin", compared.margins,
      "[METRIC=]VALUE: the loss that may pass (default: the smallest that the tasks support, from 0.01)");
  compare.add_option("--inconclusive", compared.inconclusive, "fail (default) exits with 3; pass with 0");
  compare.add_option("--junit", compared.junit, "Also writes JUnit XML to this file");
  compare.add_option("--markdown", compared.markdown, "Also writes Markdown for a pull request to this file");

  auto [power, pilot] =
      add_command(parent, "power", "From a pilot pair, finds the tasks or repeats that a difference needs",
                  power_command, status);
  add_pair(power, pilot);
  add_repeatable(power, "--difference,--margin", pilot.margins,
                 "[METRIC=]VALUE: the difference to detect (default: the metric's margin)");
  power.add_option("--power", pilot.power, "Default: 0.8")->check(CLI::Range(0.5, 0.999));

  auto [select, selected] = add_command(parent, "select", "Finds the best checkpoint, and those tied with it",
                                        select_command, status);
  select.add_option("runs", selected.runs, "Runs, or folders of runs")->required();
  select.add_option("--metric", selected.metric, "Default: the headline");
  select.add_option("--by", selected.by,
                    "The tag that orders the curve (default: step, or else the folders' names)");
}

void add_regress(CLI::App& parent, Exit& status) {
  auto [app, arguments] = add_command(
      parent, "regress", "Least squares with fixed effects and clustered errors", regress_command, status);
  app.add_option("sources", arguments.sources, "A CSV table, or runs")->required();
  app.add_option("--formula", arguments.formula, "As in 'y ~ x + a*b + factor(c) | effect'")->required();
  add_repeatable(app, "--cluster", arguments.clusters, "One column, or two (default for runs: cluster)")
      ->delimiter(',');
  app.add_option("--vcov", arguments.vcov,
                 "cr2 (default), cr0, cr1 (two-way default) or cr3; unclustered, hc1 or iid");
  app.add_option("--count-effects", arguments.count_effects,
                 "For cr1: nested (default) counts effects within clusters once; full counts each level");
  app.add_flag("--bootstrap", arguments.bootstrap,
               "Takes intervals and p-values from the wild cluster bootstrap");
  add_repeatable(app, "--where", arguments.filters, "Keeps the rows that pass, as in 'ask != none'");
  add_repeatable(app, "--reference", arguments.references,
                 "COLUMN=LEVEL: the level that the others are measured from");
  add_repeatable(app, "--contrast", arguments.contrasts,
                 "COLUMN, COLUMN=LEVEL or 'COLUMN=LEVEL vs LEVEL'; adjusted together by Benjamini-Hochberg");
  app.add_option("--format", arguments.format, "text (default), markdown or latex");
  app.add_option("--digits", arguments.digits, "Default: 4")->check(CLI::Range(0, 12));
  app.add_option("--out", arguments.out, "The file to write (default: standard output)");
}

void add_board(CLI::App& app, BoardArguments& arguments) {
  app.add_option("runs", arguments.runs, "Runs, or folders of runs")->required();
  add_repeatable(app, "--column", arguments.columns,
                 "SUITE[/ASK[/PATIENCE]][:METRIC]; chooses and orders the columns");
  add_repeatable(app, "--row", arguments.rows, "A row's label; chooses and orders the rows");
  add_repeatable(app, "--rename", arguments.renames, "OLD NEW, for a row or a column")->type_size(2);
  add_repeatable(app, "--beside", arguments.beside,
                 "Metrics, cost or none (default: questions,ask_recall,ask_fpr,cost)")
      ->delimiter(',');
  add_repeatable(app, "--reported", arguments.reported,
                 "A CSV file of other people's numbers, or papers for the bundled one");
  app.add_option("--group-by", arguments.group_by, "The tag whose values are the rows");
  app.add_option("--over", arguments.seed_tag, "The tag that tells apart the training seeds of one row");
  app.add_option("--digits", arguments.digits, "Decimals of a score")->check(CLI::Range(0, 12));
  app.add_flag("--percent", arguments.percent, "Shows scores from 0 to 100");
  app.add_option("--board", arguments.board, "A board file, whose columns every run must fit");
  app.add_option("--title", arguments.title, "For a page");
}

void add_presentations(CLI::App& parent, Exit& status) {
  auto [board, ranked] =
      add_command(parent, "leaderboard", "Writes a table of policies, with intervals and ties",
                  leaderboard_command, status);
  add_board(board, ranked);
  board.add_option("--format", ranked.format, "markdown (default), latex, csv, json or html");
  board.add_option("--out", ranked.out, "The file to write (default: standard output)");
  board.add_option("--pin", ranked.pin, "Also writes a board file for these columns and rows");

  auto [page, shown] = add_command(
      parent, "report", "Writes one HTML file with tables, plots and transcripts", report_command, status);
  add_board(page, shown);
  page.get_option("runs")->description("Runs and trainings, or folders of them");
  page.add_option("--out", shown.out, "Default: report.html");
  page.add_option("--svg", shown.svg, "Also writes the plots into this folder");
  page.add_option("--data", shown.data, "Where the runs' data is now");
  page.add_flag("--no-transcripts", shown.no_transcripts,
                "Leaves out the dialogues, and all the data's text");

  auto [show, episode] = add_command(parent, "show", "Prints a dialogue", show_command, status);
  show.add_option("run", episode.run, "A run")->required();
  show.add_option("task", episode.task, "A task's id")->required();
  show.add_option("--repeat", episode.repeat, "Default: all");
  show.add_option("--data", episode.data, "Where the run's data is now");
  show.add_flag("--why", episode.why,
                "Adds why each question was answered or refused, and each detail credited")
      ->excludes("--json");
  show.add_flag("--context", episode.context, "Adds the table or story, and the earlier turns");

  auto [verify, checked] = add_command(parent, "verify", "Recomputes a run from its transcripts and its data",
                                       verify_runs_command, status);
  verify.add_option("runs", checked.runs, "Runs, or folders of runs")->required();
  verify.add_option("--data", checked.changes.data, "Your own copy of the data");
  verify.add_option("--board", checked.board, "A board file, whose columns every run must fit");
  add_repeatable(verify, "--set", checked.changes.options, "ROLE.prompt=FILE, where a prompt has moved");
}

void add_policy(CLI::App& parent, Exit& status) {
  CLI::App& policy = *parent.add_subcommand("policy", "Starts and checks plugins")->require_subcommand(1);
  auto [create, created] = add_command(policy, "new", "Writes a working plugin", new_policy_command, status);
  create.add_option("name", created.name, "Its name, which may follow a folder")->required();
  create.add_option("--lang", created.language, "python (default) or cpp");
  auto [check, checked] =
      add_command(policy, "check", "Runs the contract tests on a policy", check_policy_command, status);
  check.add_option("spec", checked.spec, "As for --policy")->required();
  add_repeatable(check, "--suite", checked.suites,
                 "The samples to use (default: the five suites that hide something)");
  add_repeatable(check, "--set", checked.options, "policy.OPTION=VALUE");
}

void add_model_commands(CLI::App& parent, Exit& status) {
  auto [doctor, examined] =
      add_command(parent, "doctor", "Tries what a model's server really supports", doctor_command, status);
  doctor.add_option("model", examined.model, "NAME@URL")->required();
  add_repeatable(doctor, "--set", examined.options, "OPTION=VALUE, such as api_key_env=MY_KEY");
  auto [prompt, wanted] = add_command(
      parent, "prompt", "Prints a built-in prompt, to edit and use as ROLE.prompt", prompt_command, status);
  prompt.add_option("role", wanted.role, "policy, user, judge, reference, auditor or writer")->required();
}

void add_list(CLI::App& parent, Exit& status) {
  auto [app, arguments] =
      add_command(parent, "list", "Shows the built-in parts and their options", list_command, status);
  app.add_option("kind", arguments.kind,
                 "suites, policies, users, patiences, judges, references, embedders, renderers or metrics");
}

void add_data(CLI::App& parent, Exit& status) {
  CLI::App& data =
      *parent.add_subcommand("data", "Downloads and checks the official data")->require_subcommand(1);
  auto [fetch, fetched] =
      add_command(data, "fetch", "Downloads data, and shows its licence", fetch_command, status);
  fetch.add_option("suites", fetched.suites,
                   "Suites (default: all); clarifying and qulac, for `querist validate`; or encoders");
  fetch.add_option("--dir", fetched.folder,
                   "Where to put a folder for each suite (default: $XDG_CACHE_HOME/querist/data)");
  fetch.add_option("--mirror", fetched.mirror,
                   "An address that serves the same downloads under their file names");
  auto [verify, verified] =
      add_command(data, "verify", "Checks data against the known checksums", verify_command, status);
  verify.add_option("suites", verified.suites, "Default: all");
  verify.add_option("--dir", verified.folder,
                    "The folder to check (default: $QUERIST_DATA, then the fetched data)");
  auto [path, located] =
      add_command(data, "path", "Prints the file that a run reads by default", path_command, status);
  path.add_option("suites", located.suites, "The suites")->required();
}

Outline outline_of(const CLI::App& app) {
  Outline outline{.name = app.get_name()};
  for (const CLI::App* command : app.get_subcommands({})) {
    outline.commands.push_back(outline_of(*command));
  }
  for (const CLI::Option* option : app.get_options()) {
    for (const std::string& name : option->get_lnames()) {
      outline.takes_value["--" + name] = option->get_expected_min() > 0;
    }
  }
  return outline;
}

void add_completions(CLI::App& parent) {
  CLI::App& app = *parent.add_subcommand("completions", "Prints the completion script for a shell");
  const auto words = std::make_shared<Strings>();
  app.add_option("shell", *words, "bash, zsh or fish")->required();
  app.callback([words, &parent] { print(completions(outline_of(parent), *words)); });
}

/// The parser's own message for a misspelt command does not list the valid ones.
void check_command_names(const CLI::App& root, std::span<char*> words) {
  const CLI::App* app = &root;
  for (const std::string_view word : words) {
    const std::vector<const CLI::App*> commands = app->get_subcommands({});
    if (commands.empty() || word.starts_with('-')) {
      return;
    }
    Strings names;
    std::ranges::transform(commands, std::back_inserter(names), &CLI::App::get_name);
    app = commands[choose("command", word, names)];
  }
}

Exit dispatch(std::span<char*> words) {
  Exit status = Exit::kDone;
  CLI::App app("Measures how well an assistant asks clarifying questions.", "querist");
  app.set_version_flag("--version", "querist " + version());
  app.require_subcommand(1);
  for (const auto add : {add_run, add_score, add_comparisons, add_regress, add_cluster_commands,
                         add_presentations, add_rescore, add_audit, add_validate, add_synth, add_train,
                         add_env, add_export, add_policy, add_model_commands, add_list, add_data}) {
    add(app, status);
  }
  add_completions(app);
  check_command_names(app, words.subspan(1));
  try {
    app.parse(static_cast<int>(words.size()), words.data());
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? Exit::kDone : Exit::kBadInput;
  }
  return status;
}

}  // namespace
}  // namespace querist

int main(int argc, char** argv) {
  return querist::guarded([&] { return querist::dispatch({argv, static_cast<std::size_t>(argc)}); });
}
