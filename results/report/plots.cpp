#include "results/report/plots.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "harness/core/metric.hpp"
#include "harness/core/simulators.hpp"
#include "metrics/text/unicode.hpp"
#include "results/table.hpp"

namespace querist {
namespace {

ValueWithInterval reach_of(const Estimate& estimate) {
  const std::optional<Uncertainty>& error = estimate.uncertainty;
  return error ? ValueWithInterval{estimate.value, error->low, error->high}
               : ValueWithInterval{estimate.value};
}

std::string described(const std::string& what, const ValueWithInterval& reach) {
  return fmt::format("{}: {} {}", what, decimals(reach.value, 3), interval_text(reach.low, reach.high, 3));
}

bool is_shown(const Entry* entry, const Column& column) {
  return entry != nullptr && entry->unranked != "incomplete" && entry->metrics.contains(column.metric) &&
         entry->metrics.contains("questions");
}

/// A series for each row that has any marks.
void add_rows(Chart& chart, const Board& board, bool is_joined,
              const std::function<std::vector<Mark>(const std::string&)>& marks_of) {
  for (std::size_t look = 0; look < board.rows.size(); ++look) {
    const std::string& row = board.rows[look];
    const bool is_privileged = std::ranges::any_of(board.columns, [&](const Column& column) {
      return column.find(row) != nullptr && column.find(row)->unranked == "privileged";
    });
    if (std::vector<Mark> marks = marks_of(row); !marks.empty()) {
      chart.series.push_back({.name = row + (is_privileged ? " (privileged)" : ""),
                              .look = look,
                              .is_joined = is_joined,
                              .marks = std::move(marks)});
    }
  }
}

/// The columns of one metric on one set of tasks, under any condition.
using Family = std::vector<const Column*>;

std::vector<Family> families_of(const Board& board) {
  std::vector<Family> families;
  std::map<Strings, std::size_t> places;
  for (const Column& column : board.columns) {
    const Manifest& manifest = column.manifest();
    const std::size_t place = places
                                  .try_emplace({manifest.data_fingerprint, manifest.tasks_fingerprint,
                                                column.metric, manifest.settings.user.without_address(),
                                                manifest.settings.judge.without_address()},
                                               places.size())
                                  .first->second;
    families.resize(places.size());
    families[place].push_back(&column);
  }
  return families;
}

Chart against_questions(const Board& board, const Family& family) {
  const std::string& metric = family.front()->metric;
  Chart chart{.title = family.front()->manifest().settings.suite,
              .subtitle = "Hollow: a user who may stop early. Dashed: the Pareto front.",
              .x_label = "questions",
              .y_label = metric};
  std::vector<Mark> rivals;
  add_rows(chart, board, false, [&](const std::string& row) {
    std::vector<Mark> marks;
    for (const Column* column : family) {
      if (const Entry* entry = column->find(row); is_shown(entry, *column)) {
        const ValueWithInterval score = reach_of(entry->metrics.at(metric));
        marks.push_back({.x = reach_of(entry->metrics.at("questions")),
                         .y = score,
                         .label = described(row + ", " + column->title, score),
                         .is_hollow = column->manifest().settings.patience != "patient"});
        rivals.insert(rivals.end(), entry->rank ? 1 : 0, marks.back());
      }
    }
    return marks;
  });
  const double sign = traits_of(metric).higher_is_better ? 1 : -1;
  std::ranges::sort(rivals, {},
                    [&](const Mark& mark) { return std::pair(mark.x.value, -sign * mark.y.value); });
  for (const Mark& mark : rivals) {
    if (chart.front.empty() || sign * mark.y.value > sign * chart.front.back().y.value) {
      chart.front.push_back(mark);
    }
  }
  return chart;
}

Chart by_patience(const Board& board, const Family& family, const std::string& ask) {
  Chart chart{.title = family.front()->manifest().settings.suite,
              .subtitle = fmt::format("Under --ask {}", ask),
              .x_label = family.front()->metric};
  for (const Column* column : family) {
    const Settings& settings = column->manifest().settings;
    Series series{.name = settings.patience.text(), .look = chart.series.size()};
    for (const std::string& row : settings.ask == ask ? board.rows : Strings{}) {
      if (const Entry* entry = column->find(row); is_shown(entry, *column)) {
        const std::string name = row + (entry->rank ? "" : " (privileged)");
        const auto place = std::ranges::find(chart.rows, name) - chart.rows.begin();
        chart.rows.insert(chart.rows.end(), place == std::ssize(chart.rows) ? 1 : 0, name);
        const ValueWithInterval score = reach_of(entry->metrics.at(column->metric));
        series.marks.push_back({.x = score,
                                .y = {static_cast<double>(place)},
                                .label = described(row + ", " + column->title, score),
                                .is_hollow = settings.patience != "patient"});
      }
    }
    chart.series.insert(chart.series.end(), series.marks.empty() ? 0 : 1, series);
  }
  return chart.series.size() > 1 ? chart : Chart{};
}

Chart differences(const Column& column) {
  Chart chart{.title = column.title,
              .subtitle = "Paired, with uncorrected 95% intervals. Hollow: tied with the leader.",
              .x_label = "difference in " + column.metric,
              .marks_zero = true};
  Series series{.name = "against " + column.entries.front().row};
  for (const Entry& entry : column.entries) {
    if (entry.against_leader && entry.against_leader->difference) {
      const Difference& gap = *entry.against_leader->difference;
      const ValueWithInterval reach{gap.value, gap.inference.low, gap.inference.high};
      series.marks.push_back({.x = reach,
                              .y = {static_cast<double>(chart.rows.size())},
                              .label = described(entry.row, reach),
                              .is_hollow = entry.against_leader->p_adjusted >= kAlpha});
      chart.rows.push_back(entry.row);
    }
  }
  chart.series.assign(series.marks.empty() ? 0 : 1, series);
  return chart;
}

/// An episode's observations: each a place along an axis, and a value.
using Observations = std::vector<std::pair<int, double>>;
using Observe = std::function<Observations(const Episode&, const Intent*)>;

/// A place that one cluster alone reaches has no interval, and is left out.
std::vector<Mark> marks_of(const std::map<int, Tally>& tallies, const std::string& row,
                           const std::string& metric) {
  std::vector<Mark> marks;
  for (const auto& [place, tally] : tallies) {
    if (const Estimate mean = tally.estimates().at(metric); mean.uncertainty) {
      const ValueWithInterval reach = reach_of(mean);
      marks.push_back({.x = {static_cast<double>(place)}, .y = reach, .label = described(row, reach)});
    }
  }
  return marks.size() > 1 ? marks : std::vector<Mark>{};
}

/// A curve of clustered means for each row.
Chart curves(Chart chart, const Board& board, const Column& column, const TaskIndex& task_index,
             const Observe& observe) {
  chart.title = column.title;
  // Without a label, the values are turns, and so count questions.
  const std::string metric = chart.y_label.empty() ? "questions" : chart.y_label;
  add_rows(chart, board, true, [&](const std::string& row) {
    const Entry* entry = column.find(row);
    std::map<int, Tally> tallies;
    for (const StoredRun* run :
         is_shown(entry, column) ? entry->side.runs : std::vector<const StoredRun*>{}) {
      for (const Episode& episode : run->episodes) {
        const Task* task = task_index.find(run->manifest, episode);
        for (const auto& [place, value] :
             observe(episode, task == nullptr ? nullptr : &task->intents[episode.intent])) {
          tallies[place].add(metric, episode.cluster, {&value, 1});
        }
      }
    }
    return marks_of(tallies, row, metric);
  });
  return chart;
}

/// For each turn, the share of hidden details that had been told by then, and that the answer delivered.
Observations recovered_by_turn(const Episode& episode, const Intent* intent, std::size_t turns) {
  const auto delivered = episode.scores.breakdown.find("delivered");
  if (intent == nullptr || delivered == episode.scores.breakdown.end() ||
      delivered->second.size() != hidden_count(*intent)) {
    return {};
  }
  Observations shares;
  std::vector<std::size_t> told;
  double recovered = 0;
  for (std::size_t turn = 0; turn < turns; ++turn) {
    for (const std::size_t detail :
         turn < episode.addressed.size() ? episode.addressed[turn] : std::vector<std::size_t>{}) {
      if (is_untold(*intent, detail, told)) {
        told.push_back(detail);
        recovered += delivered->second[static_cast<std::size_t>(
            std::ranges::count(std::span(intent->details).first(detail), true, &Detail::hidden))];
      }
    }
    shares.emplace_back(turn + 1, recovered / static_cast<double>(delivered->second.size()));
  }
  return shares;
}

std::size_t most_turns(const Column& column) {
  std::size_t most = 0;
  for (const Entry& entry : column.entries) {
    for (const StoredRun* run : entry.side.runs) {
      std::ranges::for_each(run->episodes,
                            [&](const Episode& episode) { most = std::max(most, episode.dialogue.size()); });
    }
  }
  return std::min<std::size_t>(most, 30);
}

Chart funnel(const Board& board, const Column& column, const TaskIndex& task_index) {
  Strings topics;
  Chart chart = curves(
      {.subtitle = "Topics run from general to specific.", .x_label = "mean turn at which it was told"},
      board, column, task_index, [&](const Episode& episode, const Intent* intent) {
        Observations turns;
        for (std::size_t at = 0;
             intent != nullptr && intent->kind == TaskKind::kProfile && at < intent->details.size(); ++at) {
          const std::string& topic = intent->details[at].category;
          const auto place = std::ranges::find(topics, topic) - topics.begin();
          topics.insert(topics.end(), place == std::ssize(topics) ? 1 : 0, topic);
          if (const auto turn = turn_of(episode.addressed, at)) {
            turns.emplace_back(place, *turn + 1);
          }
        }
        return turns;
      });
  chart.rows = topics;
  for (Series& series : chart.series) {
    series.is_joined = false;
    std::ranges::for_each(series.marks, [](Mark& mark) { std::swap(mark.x, mark.y); });
  }
  return chart;
}

}  // namespace

const Task* TaskIndex::find(const Manifest& manifest, const Episode& episode) const {
  const auto suite = tasks.find(manifest.data_fingerprint);
  if (suite == tasks.end()) {
    return nullptr;
  }
  const auto task = suite->second.find(episode.task);
  return task != suite->second.end() && fits(episode, task->second) ? &task->second : nullptr;
}

std::vector<Plot> make_plots(const Board& board, const TaskIndex& task_index) {
  std::vector<Plot> plots;
  std::map<std::string, int> counts;
  const auto add = [&](const char* section, const char* name, const Column& column, Chart chart) {
    if (!chart.series.empty()) {
      chart.caption = setting_notes({&column.manifest()}).front();
      plots.push_back({.section = section,
                       .file = fmt::format("{}-{}.svg", name, ++counts[name]),
                       .chart = std::move(chart)});
    }
  };
  const std::vector<Family> families = families_of(board);
  for (const Family& family : families) {
    add("Score against questions asked", "questions", *family.front(), against_questions(board, family));
  }
  for (const Family& family : families) {
    add("Patient against impatient", "patience", *family.front(), by_patience(board, family, "open"));
    add("Patient against impatient", "patience", *family.front(), by_patience(board, family, "fixed"));
  }
  for (const Column& column : board.columns) {
    add("Differences from the leader", "differences", column, differences(column));
  }
  std::vector<const Column*> recoveries;
  for (const Column& column : board.columns) {
    recoveries.insert(recoveries.end(), column.metric == "recovery" ? 1 : 0, &column);
  }
  for (const Column* column : recoveries) {
    add("Recovery by hidden count", "hidden", *column,
        curves({.x_label = "hidden details", .y_label = "recovery"}, board, *column, task_index,
               [](const Episode& episode, const Intent*) {
                 return episode.scores.values.contains("recovery")
                            ? Observations{{episode.k, episode.scores.values.at("recovery")}}
                            : Observations{};
               }));
  }
  for (const Column* column : recoveries) {
    add("Recovery by turn", "turns", *column,
        curves({.subtitle = "Told by that turn, and delivered in the end. Guesses do not count.",
                .x_label = "turn",
                .y_label = "recovery"},
               board, *column, task_index,
               [turns = most_turns(*column)](const Episode& episode, const Intent* intent) {
                 return recovered_by_turn(episode, intent, turns);
               }));
  }
  for (const Column* column : recoveries) {
    add("Funnel position by topic", "funnel", *column, funnel(board, *column, task_index));
  }
  return plots;
}

}  // namespace querist
