#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "cli/commands.hpp"
#include "cli/flags.hpp"
#include "harness/scoring/text_pairs.hpp"

namespace querist {
namespace {

struct ScoreArguments : TextScoreOptions {
  std::string file;
  std::string encoding;
  bool json = false;
};

void print_items(const std::vector<TextScore>& scores, std::size_t count) {
  std::string lines;
  for (std::size_t at = 0; at < count; ++at) {
    JsonOutput line = JsonOutput::object();
    for (const TextScore& score : scores) {
      line[score.name] = score.items[at];
    }
    lines += one_line(line);
  }
  print(lines);
}

void print_totals(const std::vector<TextScore>& scores, std::size_t count, bool as_json) {
  JsonOutput json = JsonOutput::object();
  std::vector<Strings> rows{{"metric", "value", "signature"}};
  for (const TextScore& score : scores) {
    json[score.name] = {{"value", score.value}, {"signature", score.signature}};
    rows.push_back({score.name, fmt::format("{:.4f}", score.value), score.signature});
  }
  print(as_json ? pretty({{"items", count}, {"metrics", json}}) : aligned(rows));
}

Exit score_command(const ScoreArguments& arguments) {
  const std::vector<TextPair> pairs = read_text_pairs(read_document(arguments.file, arguments.encoding));
  const std::vector<TextScore> scores = score_texts(arguments, pairs, make_warner());
  if (arguments.per_item) {
    print_items(scores, pairs.size());
  } else {
    print_totals(scores, pairs.size(), arguments.json);
  }
  return Exit::kDone;
}

}  // namespace

void add_score(CLI::App& parent, Exit& status) {
  auto [app, arguments] = add_command(
      parent,
      {"score", "Scores predictions against references", "querist score pairs.jsonl --metric bleu,rougeL"},
      score_command, status);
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

}  // namespace querist
