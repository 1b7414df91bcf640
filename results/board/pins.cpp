#include "results/board/pins.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "harness/core/hash.hpp"
#include "harness/io/json.hpp"

namespace querist {
namespace {

constexpr int kFormat = 1;

Json parse_pins(const Document& pins) {
  Json root = Json::parse(pins);
  if (root["format"].integer() != kFormat) {
    root["format"].fail("this Querist reads format 1; use a newer one");
  }
  return root;
}

/// A checksum for each of the row's entries, over all its training seeds.
std::set<std::string> checksums_of(const Board& board, const std::string& row) {
  std::set<std::string> checksums;
  for (const Column& column : board.columns) {
    if (const Entry* entry = column.find(row)) {
      std::vector<std::string> runs;
      std::ranges::transform(entry->side.runs, std::back_inserter(runs), &StoredRun::checksum);
      std::ranges::sort(runs);
      checksums.insert(Digest().add(column.manifest().signature).add(runs).hex());
    }
  }
  return checksums;
}

}  // namespace

std::string pins_json(const Board& board) {
  JsonOutput json{{"format", kFormat}};
  for (const Column& column : board.columns) {
    json["columns"].push_back({{"title", column.title},
                               {"signature", column.manifest().signature},
                               {"tasks", column.manifest().tasks_fingerprint},
                               {"measures", column.manifest().measures}});
  }
  for (const std::string& row : board.rows) {
    json["rows"].push_back(
        {{"label", row}, {"status", "self-reported"}, {"episodes", checksums_of(board, row)}});
  }
  return pretty(json);
}

void check_pinned(const Document& pins, const StoredRun& run) {
  bool has_signature = false;
  for (const Json& column : parse_pins(pins)["columns"].items()) {
    const auto is_kept = [&](const auto& measure) {
      return !run.manifest.measures.contains(measure.first) ||
             run.manifest.measures.at(measure.first) == measure.second.text();
    };
    if (column["signature"].text() == run.manifest.signature &&
        (!column.has("measures") || std::ranges::all_of(column["measures"].members(), is_kept))) {
      has_signature = true;
      if (column["tasks"].text() == run.manifest.tasks_fingerprint) {
        return;
      }
    }
  }
  throw InputError(fmt::format("{}: no column of {} has its {}", run.folder.string(), pins.name,
                               has_signature ? "tasks" : "signature"));
}

void apply_pins(const Document& pins, Board& board, const Warn& warn) {
  for (const Column& column : board.columns) {
    for (const Entry& entry : column.entries) {
      std::ranges::for_each(entry.side.runs, [&](const StoredRun* run) { check_pinned(pins, *run); });
      board.provenance[entry.row] = "self-reported";
    }
  }
  for (const Json& row : parse_pins(pins)["rows"].items()) {
    const std::string status = row["status"].text();
    if (status != "rerun" && status != "self-reported") {
      row["status"].fail(R"(expected "rerun" or "self-reported")");
    }
    const std::string label = row["label"].text();
    const std::vector<std::string> listed = row["episodes"].texts();
    if (status == "rerun" && board.provenance.contains(label)) {
      if (std::ranges::includes(std::set(listed.begin(), listed.end()), checksums_of(board, label))) {
        board.provenance[label] = status;
      } else {
        warn(fmt::format("{} has other episodes than those that were rerun, so it is marked as self-reported",
                         quote(label)));
      }
    }
  }
}

std::function<void(const StoredRun&)> board_check(const std::string& path) {
  if (path.empty()) {
    return nullptr;
  }
  return [path](const StoredRun& run) { check_pinned(read_document(path), run); };
}

}  // namespace querist
