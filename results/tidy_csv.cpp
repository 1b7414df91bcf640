#include "results/tidy_csv.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "harness/io/csv.hpp"
#include "metrics/text/unicode.hpp"

namespace querist {
namespace {

/// A row as named cells. Rows of one table have the same names in the same order.
using Cells = std::vector<std::pair<std::string, std::string>>;

template <typename Value>
std::string cell(const std::optional<Value>& value) {
  return value ? fmt::format("{}", *value) : "";
}

template <typename Map>
std::string cell(const Map& values, const std::string& key) {
  return values.contains(key) ? fmt::format("{}", values.at(key)) : "";
}

template <typename Map>
void add_keys(std::set<std::string>& keys, const Map& values) {
  for (const auto& [key, value] : values) {
    keys.insert(key);
  }
}

/// Puts the columns that describe a run around each row's own.
class Table {
 public:
  explicit Table(std::span<const StoredRun> runs) {
    for (const StoredRun& run : runs) {
      add_keys(options_, run.manifest.settings.options);
      add_keys(tags_, run.manifest.settings.tags);
    }
  }

  void add(const StoredRun& run, const Cells& own) {
    const Settings& settings = run.manifest.settings;
    Cells cells{{"run", run.folder.string()},
                {"name", settings.name},
                {"suite", settings.suite},
                {"protocol", run.manifest.protocol},
                {"split", settings.split},
                {"policy", settings.policy},
                {"privileged", run.manifest.privileged ? "1" : "0"},
                {"user", settings.user},
                {"judge", settings.judge},
                {"patience", settings.patience},
                {"ask", settings.ask},
                {"max_questions", cell(settings.max_questions)},
                {"seed", std::to_string(settings.seed)},
                {"signature", run.manifest.signature}};
    cells.insert(cells.end(), own.begin(), own.end());
    for (const std::string& option : options_) {
      cells.emplace_back(option, cell(settings.options, option));
    }
    for (const std::string& tag : tags_) {
      const bool taken = std::ranges::find(cells, tag, &Cells::value_type::first) != cells.end();
      cells.emplace_back(taken ? "tag." + tag : tag, cell(settings.tags, tag));
    }
    if (text_.empty()) {
      write(cells, &Cells::value_type::first);
    }
    write(cells, &Cells::value_type::second);
  }

  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  void write(const Cells& cells, std::string Cells::value_type::* part) {
    Strings fields;
    for (const auto& named : cells) {
      fields.push_back(named.*part);
    }
    text_ += csv_line(fields);
  }

  std::set<std::string> options_;
  std::set<std::string> tags_;
  std::string text_;
};

std::string transcript(const Episode& episode) {
  Strings lines;
  for (const Exchange& exchange : episode.dialogue) {
    lines.push_back(fmt::format("Q: {}\nA: {}", exchange.question, exchange.reply));
  }
  return join(lines, "\n");
}

}  // namespace

std::string episodes_csv(std::span<const StoredRun> runs, bool with_text) {
  std::set<std::string> metrics;
  for (const StoredRun& run : runs) {
    for (const Episode& episode : run.episodes) {
      add_keys(metrics, episode.scores.values);
    }
  }
  Table table(runs);
  for (const StoredRun& run : runs) {
    for (const Episode& episode : run.episodes) {
      Cells cells{{"task", episode.task},
                  {"repeat", std::to_string(episode.repeat)},
                  {"cluster", episode.cluster},
                  {"k", std::to_string(episode.k)},
                  {"ambiguous", episode.ambiguous ? fmt::format("{:d}", *episode.ambiguous) : ""},
                  {"budget", cell(episode.budget)},
                  {"status", std::string(kStatusNames.at(static_cast<std::size_t>(episode.status)))}};
      for (const std::string& metric : metrics) {
        cells.emplace_back(metric, cell(episode.scores.values, metric));
      }
      if (with_text) {
        cells.emplace_back("dialogue", transcript(episode));
        cells.emplace_back("answer", episode.answer);
      }
      table.add(run, cells);
    }
  }
  return table.text();
}

std::string summaries_csv(std::span<const StoredRun> runs) {
  Table table(runs);
  for (const StoredRun& run : runs) {
    const Summary summary = summarize(run.episodes);
    for (const auto& [name, estimate] : summary.metrics) {
      const auto error = [&uncertainty = estimate.uncertainty](double Uncertainty::* field) {
        return uncertainty ? fmt::format("{}", (*uncertainty).*field) : "";
      };
      table.add(run, {{"metric", name},
                      {"value", fmt::format("{}", estimate.value)},
                      {"se", error(&Uncertainty::se)},
                      {"ci_low", error(&Uncertainty::low)},
                      {"ci_high", error(&Uncertainty::high)},
                      {"df", error(&Uncertainty::df)},
                      {"method", error_method(name)},
                      {"n", std::to_string(estimate.count)},
                      {"clusters", std::to_string(estimate.clusters)},
                      {"policy_errors", std::to_string(summary.counts.policy_errors)},
                      {"missing", std::to_string(summary.counts.missing)}});
    }
  }
  return table.text();
}

}  // namespace querist
