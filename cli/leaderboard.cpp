#include <fmt/format.h>

#include <algorithm>

#include "cli/commands.hpp"
#include "cli/flags.hpp"
#include "harness/io/files.hpp"
#include "results/board/paper_board.hpp"
#include "results/board/pins.hpp"
#include "results/report/page.hpp"

namespace querist {
namespace {

struct LeaderboardArguments : BoardRequest {
  std::string out;
  std::string format;
  PaperOptions paper;
  std::string pin;
  bool json = false;
};

std::string as_tables(const Board& board, const BoardStyle& style, std::size_t widest,
                      std::string (*format)(const Table&), std::string_view gap) {
  Strings texts;
  std::ranges::transform(board_tables(board, style, widest), std::back_inserter(texts), format);
  return join(texts, gap);
}

std::string format_of(const LeaderboardArguments& arguments, bool is_for_paper) {
  const PaperOptions& paper = arguments.paper;
  if (!is_for_paper && (!paper.caption.empty() || paper.label != PaperOptions{}.label ||
                        paper.errors != PaperOptions{}.errors)) {
    throw InputError("--caption, --label and --errors are for --style paper");
  }
  // The first is the default.
  const Strings formats = is_for_paper ? Strings{"latex", "markdown", "csv", "json"}
                                       : Strings{"markdown", "latex", "csv", "json", "html"};
  if (arguments.json) {
    return "json";
  }
  return arguments.format.empty() ? formats.front() : formats[choose("format", arguments.format, formats)];
}

Exit leaderboard_command(const LeaderboardArguments& arguments) {
  // So many columns fit the text of a page.
  constexpr std::size_t kLatexColumns = 4;
  constexpr std::size_t kMarkdownColumns = 6;
  const bool is_for_paper = choose("style", arguments.style, Strings{"board", "paper"}) == 1;
  const std::string format = format_of(arguments, is_for_paper);
  const Warn warn = make_warner();
  const std::vector<StoredRun> runs = read_for_board(arguments.runs);
  const Board board = board_of(runs, arguments, warn);
  const BoardStyle style = style_of(arguments, runs);
  check_outputs({arguments.out, arguments.pin}, inputs_of(arguments));
  if (!arguments.pin.empty()) {
    if (std::filesystem::exists(arguments.pin)) {
      throw InputError(fmt::format(
          "{} exists; delete it to pin again, which loses any row's status of rerun, or choose another --pin",
          arguments.pin));
    }
    write_atomically(arguments.pin, pins_json(board));
  }
  PaperOptions paper = arguments.paper;
  paper.renames = renames_of(arguments);
  const std::map<std::string, std::function<std::string()>> writers{
      {"markdown",
       [&] {
         return is_for_paper ? markdown(paper_board(board, style, paper))
                             : as_tables(board, style, kMarkdownColumns, markdown, "\n");
       }},
      {"latex",
       [&] {
         return is_for_paper ? latex(paper_board(board, style, paper))
                             : as_tables(board, style, kLatexColumns, latex, "\\par\\bigskip\n");
       }},
      {"csv", [&] { return board_csv(board, style); }},
      {"json", [&] { return board_json(board, style); }},
      {"html", [&] { return board_page(board, style, arguments.title); }}};
  write_out(arguments.out, writers.at(format)());
  return warn_of_missing(board, warn) ? Exit::kIncomplete : Exit::kDone;
}

}  // namespace

void add_leaderboard(CLI::App& parent, Exit& status) {
  auto [app, arguments] = add_command(parent,
                                      {"leaderboard", "Writes a table of policies, with intervals and ties",
                                       "querist leaderboard runs --style paper --out table.tex"},
                                      leaderboard_command, status);
  add_board_flags(app, arguments);
  app.add_option("--format", arguments.format, "markdown (default), latex, csv, json or html");
  app.add_option(
      "--style", arguments.style,
      "board (default), or paper: one table with a caption, in LaTeX unless --format says otherwise");
  app.add_option("--caption", arguments.paper.caption, "The first words of that table's caption");
  app.add_option("--label", arguments.paper.label, "Its LaTeX label (default: tab:querist)");
  app.add_option("--errors", arguments.paper.errors,
                 "What ± gives in that table: interval (default), se or none");
  app.add_option("--out", arguments.out, "The file to write (default: standard output)");
  app.add_option("--pin", arguments.pin, "Also writes a board file for these columns and rows");
}

}  // namespace querist
