#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <numeric>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/text_metrics.hpp"
#include "harness/io/json.hpp"
#include "harness/run/parallel.hpp"

namespace querist {
namespace {

std::vector<TextPair> read_pairs(const std::string& file) {
  const Document document = read_document(file);
  std::vector<TextPair> pairs;
  Json::for_each_record(document, [&](const Json& line) {
    if (pairs.emplace_back(line["prediction"].text(), line["references"].texts()).references.empty()) {
      line["references"].fail("expected at least one reference");
    }
  });
  if (pairs.empty()) {
    document.fail(1, R"(expected lines of {"prediction": "...", "references": ["..."]}, found none)");
  }
  return pairs;
}

/// For each pair, each metric's statistics.
using Measurements = std::vector<std::vector<std::vector<double>>>;

void print_items(const std::vector<TextMetric>& metrics, const Measurements& measurements) {
  std::string lines;
  for (const auto& item : measurements) {
    JsonOutput line = JsonOutput::object();
    for (std::size_t at = 0; at < metrics.size(); ++at) {
      line[metrics[at].name] = metrics[at].of_item(item[at]);
    }
    lines += one_line(line);
  }
  print(lines);
}

void print_totals(const std::vector<TextMetric>& metrics, const Measurements& measurements, bool as_json) {
  JsonOutput json = JsonOutput::object();
  std::vector<Strings> rows{{"metric", "value", "signature"}};
  for (std::size_t at = 0; at < metrics.size(); ++at) {
    ClusterSum total;
    for (const auto& item : measurements) {
      total.add(item[at]);
    }
    const TextMetric& metric = metrics[at];
    const double value = metric.of_corpus(total);
    json[metric.name] = {{"value", value}, {"signature", metric.signature}};
    rows.push_back({metric.name, fmt::format("{:.4f}", value), metric.signature});
  }
  print(as_json ? pretty({{"items", measurements.size()}, {"metrics", json}}) : aligned(rows));
}

}  // namespace

Exit score_command(const ScoreArguments& arguments) {
  const std::vector<TextPair> pairs = read_pairs(arguments.file);
  const std::vector<TextMetric> metrics = text_metrics(arguments, pairs, make_warner());
  Measurements measurements(pairs.size());
  parallel_for(pairs.size(), arguments.threads, [&](std::size_t at) {
    for (const TextMetric& metric : metrics) {
      measurements[at].push_back(metric.measure(pairs[at]));
    }
  });
  if (arguments.per_item) {
    print_items(metrics, measurements);
  } else {
    print_totals(metrics, measurements, arguments.json);
  }
  return Exit::kDone;
}

}  // namespace querist
