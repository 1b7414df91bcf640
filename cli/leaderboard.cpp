#include <fmt/format.h>

#include <algorithm>

#include "cli/console.hpp"
#include "cli/reasons.hpp"
#include "cli/reopen.hpp"
#include "harness/checkpoints/training_log.hpp"
#include "harness/store/episode_lines.hpp"
#include "harness/store/outputs.hpp"
#include "metrics/text/unicode.hpp"
#include "results/board/pins.hpp"
#include "results/report/curves.hpp"
#include "results/report/page.hpp"
#include "results/report/transcript.hpp"

// The commands that present runs: leaderboard, report and show.
namespace querist {
namespace {

namespace fs = std::filesystem;

std::vector<StoredRun> read_all(const Strings& paths) {
  std::vector<StoredRun> runs;
  for (const fs::path& folder : find_runs(paths)) {
    try {
      runs.push_back(read_run(folder));
    } catch (const Unfinished&) {
      check_scores(runs.emplace_back(read_run_so_far(folder)));
    }
  }
  return runs;
}

Paths inputs_of(const BoardArguments& arguments) {
  Paths inputs = inputs_of_runs(arguments.runs);
  inputs.insert(inputs.end(), arguments.reported.begin(), arguments.reported.end());
  inputs.emplace_back(arguments.board);
  return inputs;
}

Board board_of(std::span<const StoredRun> runs, const BoardArguments& arguments, const Warn& warn) {
  BoardOptions options{.columns = arguments.columns,
                       .rows = arguments.rows,
                       .group_by = arguments.group_by,
                       .over = arguments.seed_tag};
  for (std::size_t at = 0; at + 1 < arguments.renames.size(); at += 2) {
    options.renames[arguments.renames[at]] = arguments.renames[at + 1];
  }
  Board board = make_board(runs, options);
  if (!arguments.board.empty()) {
    apply_pins(read_document(arguments.board), board, warn);
  }
  for (const std::string& source : arguments.reported) {
    const bool is_bundled = source == "papers";
    std::ranges::copy_if(parse_reported(is_bundled ? Document{.name = source, .text = asset("papers.csv")}
                                                   : read_document(source, arguments.encoding)),
                         std::back_inserter(board.reported), [&](const Reported& number) {
                           return !is_bundled ||
                                  std::ranges::count(board.columns, number.suite, [](const Column& column) {
                                    return column.manifest().settings.suite;
                                  }) > 0;
                         });
  }
  return board;
}

BoardStyle style_of(const BoardArguments& arguments, std::span<const StoredRun> runs) {
  BoardStyle style{.digits = arguments.digits, .percent = arguments.percent};
  if (arguments.beside.empty()) {
    return style;
  }
  std::set<std::string> known(style.beside.begin(), style.beside.end());
  known.insert("none");
  std::ranges::for_each(runs, [&](const StoredRun& run) { known.merge(metrics_of({{&run}})); });
  std::ranges::for_each(arguments.beside, [&](const std::string& name) {
    choose("measure", name, Strings(known.begin(), known.end()));
  });
  style.beside = arguments.beside;
  std::erase(style.beside, "none");
  return style;
}

Exit status_of(const Board& board, const Warn& warn) {
  Exit status = Exit::kDone;
  for (const Column& column : board.columns) {
    for (const Entry& entry : column.entries) {
      if (entry.side.missing() > 0) {
        warn(fmt::format("{}: {} episodes are missing, so it is not ranked", entry.side.folder(),
                         entry.side.missing()));
        status = Exit::kIncomplete;
      }
    }
  }
  return status;
}

/// A run can be read without its data, so data that is not at hand is only a warning.
Library library_of(std::span<const StoredRun> runs, const std::string& data, const Warn& warn) {
  const Catalogs catalogs = built_in_catalogs();
  Library library;
  for (const StoredRun& run : runs) {
    const auto [tasks, is_new] = library.tasks.try_emplace(run.manifest.data_fingerprint);
    try {
      for (Task& task : is_new ? tasks_of(catalogs, run, data) : std::vector<Task>{}) {
        const std::string id = task.id;
        tasks->second[id] = std::move(task);
      }
    } catch (const InputError& error) {
      warn(fmt::format("requests and hidden details are left out: {}", error.what()));
    }
  }
  return library;
}

std::string as_tables(const Board& board, const BoardStyle& style, std::size_t widest,
                      std::string (*format)(const Table&), std::string_view gap) {
  Strings texts;
  std::ranges::transform(board_tables(board, style, widest), std::back_inserter(texts), format);
  return join(texts, gap);
}

}  // namespace

Exit leaderboard_command(const LeaderboardArguments& arguments) {
  // So many columns fit the text of a page.
  constexpr std::size_t kLatexColumns = 4;
  constexpr std::size_t kMarkdownColumns = 6;
  const std::string format = arguments.json ? "json" : arguments.format;
  choose("format", format, Strings{"markdown", "latex", "csv", "json", "html"});
  const Warn warn = make_warner();
  const std::vector<StoredRun> runs = read_all(arguments.runs);
  const Board board = board_of(runs, arguments, warn);
  const BoardStyle style = style_of(arguments, runs);
  check_outputs({arguments.out, arguments.pin}, inputs_of(arguments));
  if (!arguments.pin.empty()) {
    if (fs::exists(arguments.pin)) {
      throw InputError(
          fmt::format("{} exists, and may hold a maintainer's marks; choose another --pin", arguments.pin));
    }
    write_atomically(arguments.pin, pins_json(board));
  }
  const std::map<std::string, std::function<std::string()>> writers{
      {"markdown", [&] { return as_tables(board, style, kMarkdownColumns, markdown, "\n"); }},
      {"latex", [&] { return as_tables(board, style, kLatexColumns, latex, "\\par\\bigskip\n"); }},
      {"csv", [&] { return board_csv(board, style); }},
      {"json", [&] { return board_json(board, style); }},
      {"html", [&] { return board_page(board, style, arguments.title); }}};
  write_out(arguments.out, writers.at(format)());
  return status_of(board, warn);
}

Exit report_command(const ReportArguments& arguments) {
  const Warn warn = make_warner();
  std::vector<fs::path> trainings;
  Strings with_runs;
  for (const std::string& path : arguments.runs) {
    const std::vector<fs::path> found = folders_with(path, checkpoints::kRecipeFile);
    trainings.insert(trainings.end(), found.begin(), found.end());
    if (found.empty() || !folders_with(path, "manifest.json").empty()) {
      with_runs.push_back(path);
    }
  }
  const std::vector<StoredRun> runs = read_all(with_runs);
  const Board board = runs.empty() ? Board{} : board_of(runs, arguments, warn);
  const Library library = library_of(runs, arguments.data, warn);
  std::vector<Plot> plots = make_plots(board, library);
  std::ranges::move(training_curves(trainings), std::back_inserter(plots));
  const std::string out = arguments.out.empty() ? "report.html" : arguments.out;
  Paths inputs = inputs_of(arguments);
  inputs.emplace_back(arguments.data);
  check_outputs({out}, inputs);
  for (const Plot& plot : arguments.svg.empty() ? std::vector<Plot>{} : plots) {
    write_atomically(make_folder(arguments.svg) / plot.file, svg(plot.chart));
  }
  write_out(out, runs.empty() ? plots_page(plots, arguments.title)
                              : report_page(board, style_of(arguments, runs), arguments.title, plots,
                                            arguments.no_transcripts ? nullptr : &library));
  if (out != "-") {
    print(out + "\n");
  }
  return status_of(board, warn);
}

Exit show_command(const ShowArguments& arguments) {
  const std::vector<StoredRun> runs{read_run_so_far(find_run(arguments.run))};
  const StoredRun& run = runs.front();
  std::vector<Episode> episodes;
  std::ranges::copy_if(run.episodes, std::back_inserter(episodes), [&](const Episode& episode) {
    return episode.task == arguments.task && arguments.repeat.value_or(episode.repeat) == episode.repeat;
  });
  if (episodes.empty()) {
    throw InputError(
        fmt::format("{} has no such episode of the task {}{}", run.folder.string(), quote(arguments.task),
                    run.episodes.empty() ? "" : "; its first task is " + quote(run.episodes.front().task)));
  }
  const Library library = arguments.json ? Library{} : library_of(runs, arguments.data, make_warner());
  Strings texts;
  const Catalogs catalogs = built_in_catalogs();
  for (const Episode& episode : episodes) {
    const Task* task = library.find(run.manifest, episode);
    if (arguments.why && task == nullptr) {
      throw InputError("--why needs the run's data; give its place with --data");
    }
    texts.push_back(
        arguments.json
            ? episode_line(episode)
            : transcript_text(episode, task, arguments.context,
                              arguments.why ? reasons_for(catalogs, run, *task, episode) : Reasons{}));
  }
  print(join(texts, arguments.json ? "" : "\n"));
  return Exit::kDone;
}

}  // namespace querist
