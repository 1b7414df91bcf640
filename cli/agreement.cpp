#include "results/board/agreement.hpp"

#include "cli/commands.hpp"
#include "cli/flags.hpp"
#include "harness/store/outputs.hpp"

namespace querist {
namespace {

struct AgreementArguments {
  Strings runs;
  std::string across = "user";
  std::string metric;
  std::string seed_tag;
  std::string format = "text";
  std::string out;
  bool json = false;
};

Exit agreement_command(const AgreementArguments& arguments) {
  const Table::Writer format = table_writer(arguments.format);
  check_outputs({arguments.out}, inputs_of_runs(arguments.runs));
  const Warn warn = make_warner();
  const std::vector<StoredRun> runs = read_for_board(arguments.runs);
  const Board board = make_board(runs, {.columns = {arguments.metric.empty() ? "" : ":" + arguments.metric},
                                        .over = arguments.seed_tag});
  const bool has_missing = warn_of_missing(board, warn);
  const std::vector<RankAgreement> found = rank_agreements(board, arguments.across, warn);
  write_out(arguments.out, arguments.json ? agreement_json(found, arguments.across)
                                          : format(agreement_table(found, arguments.across)));
  return has_missing ? Exit::kIncomplete : Exit::kDone;
}

}  // namespace

void add_agreement(CLI::App& parent, Exit& status) {
  auto [app, arguments] = add_command(
      parent,
      {"agreement", "Says whether policies rank alike under different users, by Kendall's tau",
       "querist run --suite movielens --split sample --policy baseline --policy voi --policy fixed_question "
       "--user semantic --user scripted --out users\nquerist agreement users"},
      agreement_command, status);
  app.add_option("runs", arguments.runs, "Runs, or folders of runs")->required();
  app.add_option("--across", arguments.across, "What differs: user (default), judge or patience");
  app.add_option("--metric", arguments.metric, "The mean to rank by (default: each suite's headline)");
  app.add_option("--over", arguments.seed_tag, "The tag that tells apart the training seeds of one policy");
  app.add_option("--format", arguments.format, "text (default), markdown or latex");
  app.add_option("--out", arguments.out, "The file to write (default: standard output)");
}

}  // namespace querist
