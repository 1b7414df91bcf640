#include "results/tidy_csv.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "harness/core/numbers.hpp"
#include "harness/io/csv.hpp"
#include "metrics/text/unicode.hpp"

namespace querist {
namespace {

constexpr TidyCell::Kind kWhole = TidyCell::Kind::kWhole;
constexpr TidyCell::Kind kReal = TidyCell::Kind::kReal;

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
class Describer {
 public:
  explicit Describer(std::span<const StoredRun> runs) {
    for (const StoredRun& run : runs) {
      add_keys(options_, run.manifest.settings.options);
      add_keys(tags_, run.manifest.settings.tags);
    }
  }

  /// `derived` cells give way to a score or tag of the same name.
  [[nodiscard]] Cells row(const StoredRun& run, const Cells& own, const Cells& derived = {}) const {
    const Settings& settings = run.manifest.settings;
    Cells cells{{"run", run.folder.string()},
                {"name", settings.name},
                {"suite", settings.suite},
                {"protocol", run.manifest.protocol},
                {"split", settings.split},
                {"policy", settings.policy.text()},
                {"privileged", run.manifest.privileged ? "1" : "0", kWhole},
                {"user", settings.user.text()},
                {"judge", settings.judge.text()},
                {"patience", settings.patience.text()},
                {"ask", settings.ask},
                {"max_questions", cell(settings.max_questions), kWhole},
                {"seed", std::to_string(settings.seed), kWhole},
                {"signature", run.manifest.signature}};
    for (const Role& role : kRoles) {
      if (role.is_optional()) {
        cells.emplace_back(std::string(role.name), (settings.*role.spec).text());
      }
    }
    cells.insert(cells.end(), own.begin(), own.end());
    for (const std::string& option : options_) {
      cells.emplace_back(option, cell(settings.options, option));
    }
    for (const std::string& tag : tags_) {
      const bool taken = std::ranges::find(cells, tag, &TidyCell::name) != cells.end();
      cells.emplace_back(taken ? "tag." + tag : tag, cell(settings.tags, tag));
    }
    for (const auto& named : derived) {
      if (std::ranges::find(cells, named.name, &TidyCell::name) == cells.end()) {
        cells.push_back(named);
      }
    }
    return cells;
  }

 private:
  std::set<std::string> options_;
  std::set<std::string> tags_;
};

void append_csv(std::string& text, const Cells& cells) {
  const auto write = [&](std::string TidyCell::* part) {
    Strings fields;
    std::ranges::transform(cells, std::back_inserter(fields), part);
    text += csv_line(fields);
  };
  if (text.empty()) {
    write(&TidyCell::name);
  }
  write(&TidyCell::text);
}

Cells derived_cells(const Settings& settings, const Episode& episode) {
  std::size_t question_words = 0;
  std::size_t reply_words = 0;
  for (const Exchange& exchange : episode.dialogue) {
    question_words += split_words(exchange.question).size();
    reply_words += split_words(exchange.reply).size();
  }
  const auto measure = [&](auto value) {
    return episode.status == Status::kMissing ? "" : fmt::format("{}", value);
  };
  return {{"label", policy_label(settings)},
          {"condition", policy_label(settings) + ", " + condition_label(settings)},
          {"asked", measure(episode.dialogue.empty() ? 0 : 1), kWhole},
          {"question_words", measure(question_words), kWhole},
          {"reply_words", measure(reply_words), kWhole},
          {"words_per_question", measure(ratio(question_words, episode.dialogue.size())), kReal},
          {"words_per_reply", measure(ratio(reply_words, episode.dialogue.size())), kReal},
          {"answer_words", measure(split_words(episode.answer).size()), kWhole},
          {"truncated", measure(is_truncated(episode) ? 1 : 0), kWhole}};
}

std::string transcript(const Episode& episode) {
  Strings lines;
  for (const Exchange& exchange : episode.dialogue) {
    lines.push_back(fmt::format("Q: {}\nA: {}", exchange.question, exchange.reply));
  }
  return join(lines, "\n");
}

}  // namespace

void for_each_episode_row(std::span<const StoredRun> runs, bool with_text,
                          const std::function<void(const Cells&)>& visit) {
  std::set<std::string> metrics;
  for (const StoredRun& run : runs) {
    for (const Episode& episode : run.episodes) {
      add_keys(metrics, episode.scores.values);
    }
  }
  // Only some suites score these, and the derived cells have them for all.
  metrics.erase("question_words");
  metrics.erase("reply_words");
  const Describer describer(runs);
  for (const StoredRun& run : runs) {
    for (const Episode& episode : run.episodes) {
      Cells cells{{"task", episode.task},
                  {"repeat", std::to_string(episode.repeat), kWhole},
                  {"cluster", episode.cluster},
                  {"k", std::to_string(episode.k), kWhole},
                  {"ambiguous", episode.ambiguous ? fmt::format("{:d}", *episode.ambiguous) : "", kWhole},
                  {"budget", cell(episode.budget), kWhole},
                  {"status", std::string(kStatusNames.at(static_cast<std::size_t>(episode.status)))}};
      for (const std::string& metric : metrics) {
        cells.emplace_back(metric, cell(episode.scores.values, metric), kReal);
      }
      if (with_text) {
        cells.emplace_back("dialogue", transcript(episode));
        cells.emplace_back("answer", episode.answer);
      }
      visit(describer.row(run, cells, derived_cells(run.manifest.settings, episode)));
    }
  }
}

std::string episodes_csv(std::span<const StoredRun> runs, bool with_text) {
  std::string text;
  for_each_episode_row(runs, with_text, [&](const Cells& cells) { append_csv(text, cells); });
  return text;
}

void for_each_summary_row(std::span<const StoredRun> runs, const std::function<void(const Cells&)>& visit) {
  const Describer describer(runs);
  for (const StoredRun& run : runs) {
    const Summary summary = summarize(run.episodes);
    for (const auto& [name, estimate] : summary.metrics) {
      const auto error = [&uncertainty = estimate.uncertainty](double Uncertainty::* field) {
        return uncertainty ? fmt::format("{}", (*uncertainty).*field) : "";
      };
      visit(describer.row(run, {{"metric", name},
                                {"value", fmt::format("{}", estimate.value), kReal},
                                {"se", error(&Uncertainty::se), kReal},
                                {"ci_low", error(&Uncertainty::low), kReal},
                                {"ci_high", error(&Uncertainty::high), kReal},
                                {"df", error(&Uncertainty::df), kReal},
                                {"method", error_method(name, estimate)},
                                {"n", std::to_string(estimate.count), kWhole},
                                {"clusters", std::to_string(estimate.clusters), kWhole},
                                {"policy_errors", std::to_string(summary.counts.policy_errors), kWhole},
                                {"missing", std::to_string(summary.counts.missing), kWhole},
                                {"truncated", std::to_string(summary.counts.truncated), kWhole}}));
    }
  }
}

std::string summaries_csv(std::span<const StoredRun> runs) {
  std::string text;
  for_each_summary_row(runs, [&](const Cells& cells) { append_csv(text, cells); });
  return text;
}

}  // namespace querist
