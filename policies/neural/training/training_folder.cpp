#include "policies/neural/training/training_folder.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <fstream>
#include <nlohmann/json.hpp>
#include <sstream>

#include "harness/checkpoints/checkpoint.hpp"
#include "harness/core/spec.hpp"
#include "harness/io/json_output.hpp"
#include "harness/store/rollouts.hpp"
#include "metrics/text/unicode.hpp"
#include "policies/neural/training/process_group.hpp"

namespace querist::neural {
namespace {

namespace fs = std::filesystem;

// A recipe's setting that the file lacks was at its default. Any other that it lacks is passed over.
void check_same(const fs::path& file, const OptionValues& settings, OptionValues earlier) {
  const Json stored = Json::parse(read_document(file));
  checkpoints::check_training_format(stored);
  for (const auto& [flag, value] : stored["settings"].members()) {
    earlier[flag] = value.text();
  }
  Strings changes;
  for (const auto& [flag, value] : earlier) {
    const std::string wanted = settings.contains(flag) ? settings.at(flag) : "";
    // A suite's version is in the environment signature, and was not always in its name.
    if (wanted != value && (flag != "--suite" || without_version(wanted) != value)) {
      changes.push_back(fmt::format("{} was {}, and is now {}", flag, quote(value), quote(wanted)));
    }
  }
  if (!changes.empty()) {
    throw InputError(fmt::format("{} holds another training: {}. Choose another --out",
                                 file.parent_path().string(), join(changes, "; ")));
  }
}

void check_is_empty(const fs::path& path) {
  const auto is_foreign = [](const fs::directory_entry& entry) {
    const std::string name = entry.path().filename();
    return !contains(name, checkpoints::kRecipeFile) && name != FolderLock::kFile &&
           !name.starts_with(kMeetingPrefix);
  };
  if (std::ranges::any_of(fs::directory_iterator(path), is_foreign)) {
    throw InputError(
        fmt::format("{} is not empty, and holds no training. Choose another --out", path.string()));
  }
}

FolderClaim training_claim(const fs::path& path, const fs::path& state_file, const OptionValues& settings,
                           const OptionValues& defaults) {
  const auto resume = [=](const fs::path& record) {
    // A training that failed before its first step holds nothing to lose, so a mended recipe may replace it.
    const std::vector<checkpoints::LogRecord> log = checkpoints::read_log(path);
    if ((log.empty() || log.back().step == 0) && folders_with(path, checkpoints::kAdapterWeights).empty()) {
      fs::remove(state_file);
      fs::remove_all(path / kRolloutsFolder);
      return false;
    }
    check_same(record, settings, defaults);
    return true;
  };
  return {.in_use = "the folder is in use by another training",
          .record_name = checkpoints::kRecipeFile,
          .record = pretty({{"format", checkpoints::kTrainingFormat}, {"settings", settings}}),
          .check_unused = [=] { check_is_empty(path); },
          .resume = resume};
}

}  // namespace

TrainingFolder::TrainingFolder(const fs::path& path, const OptionValues& settings,
                               const OptionValues& defaults, const Team& team)
    : path_(path) {
  if (team.is_leader()) {
    claim_.emplace(path, training_claim(path, state_file(), settings, defaults));
  }
  // The others go on only once the leader holds the folder.
  const std::string own = compact(settings);
  const JsonOutput leaders = JsonOutput::parse(team.gather(own).front());
  if (const JsonOutput changes = JsonOutput::diff(leaders, JsonOutput::parse(own)); !changes.empty()) {
    throw InputError(fmt::format("process {} has other settings or files than the first: {} differs",
                                 team.rank + 1, changes.front().at("path").get<std::string>().substr(1)));
  }
  log_ = checkpoints::read_log(path);
}

fs::path TrainingFolder::checkpoint(std::size_t step) const { return path_ / fmt::format("step-{}", step); }

bool TrainingFolder::is_finished() const { return fs::exists(path_ / checkpoints::kAdapterConfig); }

void TrainingFolder::rewind(std::size_t step) {
  std::erase_if(log_, [&](const checkpoints::LogRecord& kept) { return kept.step >= step; });
  if (!claim_) {
    return;
  }
  std::string text;
  for (const checkpoints::LogRecord& kept : log_) {
    text += log_line(kept);
  }
  write_atomically(path_ / checkpoints::kLogFile, text);
  events_.emplace(path_, log_);
}

void TrainingFolder::record(const checkpoints::LogRecord& record) {
  log_.push_back(record);
  if (!claim_) {
    return;
  }
  const File file(path_ / checkpoints::kLogFile, O_WRONLY | O_APPEND);
  file.write(log_line(record));
  file.sync();
  if (events_) {
    events_->add(record);
  }
}

// The configuration comes last, since it is what makes a folder an adapter.
void TrainingFolder::finish(std::size_t step) const {
  if (!claim_) {
    return;
  }
  for (const char* name : checkpoints::kSettingsFiles) {
    if (fs::exists(checkpoint(step) / name)) {
      write_atomically(path_ / name, read_bytes(checkpoint(step) / name));
    }
  }
  for (const char* name :
       {checkpoints::kProvenanceFile, checkpoints::kAdapterWeights, checkpoints::kAdapterConfig}) {
    std::ostringstream bytes;
    if (!(bytes << std::ifstream(checkpoint(step) / name, std::ios::binary).rdbuf())) {
      throw InputError(fmt::format("{}: cannot read it, and it is part of the best checkpoint",
                                   (checkpoint(step) / name).string()));
    }
    write_atomically(path_ / name, bytes.view());
  }
  // The state goes, and with it what a killed attempt left: a half-written state, or its meeting file.
  for (const fs::directory_entry& entry : fs::directory_iterator(path_)) {
    const std::string name = entry.path().filename();
    if (name.starts_with(kMeetingPrefix) || name.starts_with(state_file().filename().string())) {
      fs::remove(entry);
    }
  }
}

}  // namespace querist::neural
