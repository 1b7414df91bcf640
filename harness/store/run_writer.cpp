#include "harness/store/run_writer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "harness/core/hash.hpp"
#include "harness/core/parallel.hpp"
#include "harness/store/episode_lines.hpp"
#include "harness/store/run_store.hpp"

namespace querist {

namespace fs = std::filesystem;

RunWriter::RunWriter(const fs::path& folder, const Manifest& manifest)
    : folder_(folder),
      rules_(manifest.rules),
      claim_(folder, claim_for(manifest)),
      journal_(folder / kEpisodesFile) {}

FolderClaim RunWriter::claim_for(const Manifest& manifest) {
  const auto check_unused = [this] {
    if (fs::exists(folder_ / kEpisodesFile) || is_finished(folder_)) {
      throw InputError(
          fmt::format("{} holds results but no {}, so they cannot be resumed. Choose another --out",
                      folder_.string(), kManifestFile));
    }
  };
  const auto resume = [this, &manifest](const fs::path& /*record*/) {
    check_is_same_run(folder_, earlier_.emplace(read_manifest(folder_)), manifest, "Choose another --out");
    return true;
  };
  return {.in_use = kRunIsInUse,
          .record_name = kManifestFile,
          .record = manifest_json(manifest),
          .check_unused = check_unused,
          .resume = resume};
}

LinePlace RunWriter::append(const Episode& episode) {
  std::call_once(reopened_, [this] { mark_unfinished(folder_); });
  return journal_.append(episode);
}

void RunWriter::discard() {
  for (const char* file : {kSummaryFile, kEpisodesFile, kManifestFile}) {
    fs::remove(folder_ / file);
  }
}

Summary RunWriter::finish(std::size_t count, int threads,
                          const std::function<EpisodeLine(std::size_t)>& line_at) {
  constexpr std::size_t kBatch = 1024;
  const AtomicFile file(folder_ / kEpisodesFile);
  Summarizer summarizer;
  Sha256 checksum;
  const auto put_out = [&](const std::vector<EpisodeLine>& lines) {
    std::string text;
    for (const EpisodeLine& line : lines) {
      summarizer.add(line.episode);
      text += line.text;
    }
    checksum.add(text);
    file.write(text);
  };
  std::vector<EpisodeLine> ready;
  std::vector<EpisodeLine> next;
  with_threads(threads, [&] {
    // Sums must be taken in order, so one thread puts a batch out while the others read the next.
    for (std::size_t first = 0; first < count; first += kBatch, ready.swap(next)) {
      next.resize(std::min(kBatch, count - first));
      in_parallel(next.size() + 1, [&](std::size_t at) {
        if (at == 0) {
          put_out(ready);
        } else {
          next[at - 1] = line_at(first + at - 1);
        }
      });
    }
  });
  put_out(ready);
  Summary summary = summarizer.summary();
  JsonOutput json = summary_json(summary, rules_);
  json["episodes_sha256"] = std::move(checksum).hex();
  // Both are written before either takes its place, so a full disk cannot leave them at odds.
  const AtomicFile summary_file(folder_ / kSummaryFile);
  summary_file.write(pretty(json));
  file.commit();
  summary_file.commit();
  return summary;
}

Summary RunWriter::finish(std::span<const Episode> episodes, int threads) {
  return finish(episodes.size(), threads, [&](std::size_t at) {
    return EpisodeLine{.text = episode_line(episodes[at]), .episode = episodes[at]};
  });
}

void RunWriter::replace_manifest(const Manifest& manifest) {
  write_atomically(folder_ / kManifestFile, manifest_json(manifest));
}

void RunWriter::record_cost(std::optional<double> policy_cost) {
  if (policy_cost) {
    write_atomically(folder_ / kCostFile, pretty({{"format", 1}, {"policy", *policy_cost}}));
  }
}

std::optional<double> policy_cost(const Manifest& manifest,
                                  const std::function<std::optional<models::Tokens>()>& count_tokens) {
  OptionValues options = manifest.operation;
  options.insert(manifest.settings.options.begin(), manifest.settings.options.end());
  const std::optional<models::Price> price =
      models::price_of("policy", options["policy.input_price"], options["policy.output_price"]);
  const std::optional<models::Tokens> tokens = price ? count_tokens() : std::nullopt;
  return tokens ? price->cost_of(tokens) : std::nullopt;
}

}  // namespace querist
