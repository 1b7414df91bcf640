#include "results/report/page.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <unordered_map>

#include "harness/core/simulators.hpp"
#include "metrics/text/unicode.hpp"
#include "results/report/transcript.hpp"

namespace querist {
namespace {

using Slots = std::map<std::string, std::string>;

/// Replaces each {{NAME}} in one pass, so that no value is itself searched for names.
std::string fill(const std::string& file, const Slots& slots) {
  const Strings pieces = split(asset(file), "{{");
  std::string page = pieces.front();
  for (const std::string& piece : std::span(pieces).subspan(1)) {
    const std::size_t end = piece.find("}}");
    page += slots.at(piece.substr(0, end)) + piece.substr(end + 2);
  }
  return page;
}

/// The data for the page's script, in blocks that it parses one at a time so that the page stays alive.
class Blocks {
 public:
  void add(const std::string& kind, const JsonOutput& item) {
    constexpr std::size_t kBlockBytes = 200'000;
    Strings& blocks = kinds_[kind];
    if (blocks.empty() || blocks.back().size() > kBlockBytes) {
      blocks.emplace_back();
    }
    blocks.back() += (blocks.back().empty() ? "" : ",") + one_line(item);
  }

  /// Texts repeat from run to run, so each is stored once and named by its number.
  std::size_t text(const std::string& value) {
    const auto [found, is_new] = texts_.try_emplace(value, texts_.size());
    if (is_new) {
      add("texts", value);
    }
    return found->second;
  }

  [[nodiscard]] std::string html() const {
    std::string all;
    for (const auto& [kind, blocks] : kinds_) {
      for (const std::string& block : blocks) {
        // Without any "<", no text can close the element.
        all += fmt::format("<script type=\"application/json\" data-kind=\"{}\">[{}]</script>\n", kind,
                           replace_all(block, "<", "\\u003c"));
      }
    }
    return all;
  }

 private:
  std::map<std::string, Strings> kinds_;
  std::unordered_map<std::string, std::size_t> texts_;
};

class Transcripts {
 public:
  explicit Transcripts(const TaskIndex& task_index) : task_index_(&task_index) {}

  void add(const Column& column, std::size_t column_number, const Entry& entry, std::size_t row_number) {
    for (const StoredRun* run : entry.side.runs) {
      const std::string seed = entry.side.runs.size() > 1 ? run->folder.filename().string() : "";
      blocks_.add("runs", {{"column", column_number},
                           {"row", row_number},
                           {"seed", seed},
                           {"metric", column.metric},
                           {"data", run->manifest.data_fingerprint}});
      for (const Episode& episode : run->episodes) {
        JsonOutput dialogue = JsonOutput::array();
        for (const Exchange& exchange : episode.dialogue) {
          dialogue.insert(dialogue.end(), {blocks_.text(exchange.question), blocks_.text(exchange.reply)});
        }
        const Scores& scores = episode.scores;
        blocks_.add("episodes",
                    JsonOutput::array(
                        {runs_, blocks_.text(episode.task), episode.repeat, episode.status,
                         scores.values.contains(column.metric) ? JsonOutput(scores.values.at(column.metric))
                                                               : nullptr,
                         dialogue, blocks_.text(episode.answer), blocks_.text(episode.error),
                         intent_number(run->manifest, episode), verdicts(run->manifest, episode)}));
      }
      ++runs_;
    }
  }

  Blocks& blocks() { return blocks_; }

 private:
  /// For each hidden detail, the turn that told it or 0, and whether it was delivered, where that is judged.
  [[nodiscard]] JsonOutput verdicts(const Manifest& manifest, const Episode& episode) const {
    JsonOutput all = JsonOutput::array();
    if (const Task* task = task_index_->find(manifest, episode)) {
      for (const DetailVerdict& verdict : detail_verdicts(task->intents[episode.intent], episode)) {
        all.push_back(JsonOutput::array({verdict.turn, or_null(verdict.delivered)}));
      }
    }
    return all;
  }

  JsonOutput intent_number(const Manifest& manifest, const Episode& episode) {
    const Task* task = task_index_->find(manifest, episode);
    if (task == nullptr) {
      return nullptr;
    }
    const Intent& intent = task->intents[episode.intent];
    const auto [found, is_new] = intents_.try_emplace(&intent, intents_.size());
    if (is_new) {
      std::vector<std::size_t> hidden;
      for (const DetailVerdict& verdict : detail_verdicts(intent, episode)) {
        hidden.push_back(blocks_.text(verdict.text));
      }
      blocks_.add("intents", {{"request", blocks_.text(task->prompt.request)},
                              {"context", blocks_.text(task->prompt.context)},
                              {"history", blocks_.text(history_text(task->prompt))},
                              {"gold", blocks_.text(gold_text(intent.gold))},
                              {"hidden", hidden}});
    }
    return found->second;
  }

  const TaskIndex* task_index_;
  Blocks blocks_;
  std::size_t runs_ = 0;
  std::map<const Intent*, std::size_t> intents_;
};

std::string data_blocks(const Board& board, const TaskIndex* task_index) {
  const TaskIndex none;
  Transcripts transcripts(task_index == nullptr ? none : *task_index);
  for (std::size_t number = 0; number < board.columns.size(); ++number) {
    const Column& column = board.columns[number];
    transcripts.blocks().add("columns", column.title);
    for (std::size_t row = 0; task_index != nullptr && row < board.rows.size(); ++row) {
      if (const Entry* entry = column.find(board.rows[row])) {
        transcripts.add(column, number, *entry, row);
      }
    }
  }
  for (const std::string& row : board.rows) {
    transcripts.blocks().add("rows", row);
  }
  return transcripts.blocks().html();
}

std::string tables_html(const Board& board, const BoardStyle& style, bool folds) {
  std::string all;
  for (const Table& table : board_tables(board, style, board.columns.size())) {
    const bool is_reported = table.rows.front().front().starts_with("reported");
    all += all.empty() || !folds
               ? html(table)
               : fmt::format("<details><summary>{}</summary>\n{}</details>\n",
                             is_reported ? "Numbers reported elsewhere" : "Questions, ask rates and cost",
                             html(table));
  }
  return all;
}

std::string plots_html(std::span<const Plot> plots) {
  std::string all;
  for (auto plot = plots.begin(); plot != plots.end();) {
    const std::string& section = plot->section;
    all += fmt::format("<h3>{}</h3>\n<div class=\"plots\">\n", section);
    for (; plot != plots.end() && plot->section == section; ++plot) {
      all += fmt::format("<figure data-file=\"{}\">{}</figure>\n", plot->file, svg(plot->chart));
    }
    all += "</div>\n";
  }
  return all;
}

}  // namespace

std::string board_page(const Board& board, const BoardStyle& style, const std::string& title) {
  return fill("leaderboard.html", {{"title", xml_text(title)},
                                   {"style", asset("report.css")},
                                   {"tables", tables_html(board, style, false)}});
}

std::string plots_page(std::span<const Plot> plots, const std::string& title) {
  return fill("leaderboard.html",
              {{"title", xml_text(title)}, {"style", asset("report.css")}, {"tables", plots_html(plots)}});
}

std::string report_page(const Board& board, const BoardStyle& style, const std::string& title,
                        std::span<const Plot> plots, const TaskIndex* transcripts) {
  return fill("report.html", {{"title", xml_text(title)},
                              {"style", asset("report.css")},
                              {"tables", tables_html(board, style, true)},
                              {"plots", plots_html(plots)},
                              {"data", data_blocks(board, transcripts)},
                              {"script", asset("tables.js") + asset("transcripts.js")}});
}

}  // namespace querist
