#include "study/folder.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "harness/core/hash.hpp"
#include "harness/core/version.hpp"
#include "harness/io/json.hpp"
#include "harness/io/json_output.hpp"
#include "harness/store/outputs.hpp"
#include "metrics/text/unicode.hpp"

namespace querist::study {
namespace {

namespace fs = std::filesystem;

std::string record_json(const StudyRecord& record) {
  const Settings& source = record.source;
  return pretty({{"format", kStudyFormat},
                 {"version", version()},
                 {"id", record.id},
                 {"title", record.title},
                 {"rehearsal", record.is_rehearsal},
                 {"design", kDesignNames.at(static_cast<std::size_t>(record.design))},
                 {"arms", record.arms},
                 {"screening", record.screening},
                 {"min_minutes", record.min_minutes},
                 {"source",
                  {{"suite", source.suite},
                   {"data", source.data},
                   {"split", source.split},
                   {"encoding", source.encoding},
                   {"seed", source.seed},
                   {"set", source.options},
                   {"fingerprint", record.data_fingerprint}}},
                 {"headline", record.headline},
                 {"scoring", record.scoring},
                 {"scored_by", record.scored_by},
                 {"fixed", record.fixed}});
}

StudyRecord read_record(const fs::path& folder) {
  if (!fs::exists(folder / kStudyRecordFile)) {
    throw InputError(fmt::format("{} holds no study: it has no {}", folder.string(), kStudyRecordFile));
  }
  const Json root = Json::parse(read_document(folder / kStudyRecordFile));
  if (root["format"].integer() != kStudyFormat) {
    root["format"].fail(fmt::format("this Querist reads format {}; use a newer one", kStudyFormat));
  }
  const Json source = root["source"];
  StudyRecord record{.id = root["id"].text(),
                     .title = root["title"].text(),
                     .is_rehearsal = root["rehearsal"].boolean(),
                     .design = choose_enum<Design>("design", root["design"].text(), kDesignNames),
                     .arms = root["arms"].texts(),
                     .screening = root["screening"].texts(),
                     .min_minutes = root["min_minutes"].number(),
                     .source = {.suite = source["suite"].text(),
                                .data = source["data"].text(),
                                .split = source["split"].text(),
                                .seed = static_cast<std::uint64_t>(source["seed"].integer()),
                                .options = source["set"].flattened(),
                                .encoding = source["encoding"].text()},
                     .data_fingerprint = source["fingerprint"].text(),
                     .headline = root["headline"].text(),
                     .scoring = root["scoring"].text(),
                     .scored_by = root["scored_by"].text(),
                     .fixed = root["fixed"].flattened()};
  if (record.arms.empty()) {
    root["arms"].fail("expected at least one arm");
  }
  return record;
}

bool has_scores_under(const Store& store, const std::string& signature) {
  return std::ranges::any_of(store.sessions(), [&](const Session& session) {
    return std::ranges::any_of(session.rounds,
                               [&](const Round& round) { return round.scores.contains(signature); });
  });
}

void check_is_same_study(const StoredStudy& study, const StudyClaim& claim) {
  const fs::path& folder = study.folder;
  const StudyRecord& stored = study.record;
  if (!claim.only_scores && stored.is_rehearsal != claim.record.is_rehearsal) {
    throw InputError(fmt::format("{} holds {}, and the two must not mix; choose another --out",
                                 folder.string(),
                                 stored.is_rehearsal ? "a rehearsal, not a study with people"
                                                     : "a study with people, not a rehearsal"));
  }
  Strings changed;
  for (const auto& [name, value] : claim.record.fixed) {
    if (!stored.fixed.contains(name) || stored.fixed.at(name) != value) {
      changed.push_back(name);
    }
  }
  if (!changed.empty()) {
    const bool is_of_arm =
        std::ranges::any_of(changed, [](const std::string& name) { return name.starts_with("arm"); });
    throw InputError(
        fmt::format("{} has participants of a study that differs in its {}.{} Undo the change, or choose "
                    "another --out; {} has the earlier values",
                    folder.string(), join(changed, ", "),
                    is_of_arm ? " An arm is its name, asking mode, cap, policy and options, and the files "
                                "that its policy names."
                              : "",
                    (folder / kStudyRecordFile).string()));
  }
  std::set<std::string> unknown = claim.unknown_parts;
  if (claim.is_scoring_unknown && has_scores_under(study.store, claim.record.scoring)) {
    unknown.insert(fmt::format("the scoring ({})", claim.record.scored_by));
  }
  if (!unknown.empty() && !claim.resume) {
    throw InputError(
        fmt::format("{} has participants, and nothing shows that the same weights or code still stand behind "
                    "{}. Give --resume if nothing has changed. A part that has had the option `revision` "
                    "from the start needs none",
                    folder.string(), fmt::join(unknown, " and ")));
  }
}

/// Returns the folder. It must be new or empty, or hold a study.
fs::path checked_folder(const fs::path& folder, const StudyClaim& claim) {
  if (claim.only_scores || fs::exists(folder / kStudyRecordFile)) {
    std::ignore = read_record(folder);
    return folder;
  }
  for (const fs::directory_entry& entry : fs::directory_iterator(make_folder(folder))) {
    // A kill during the first start may have left these.
    const bool is_ours = entry.path().filename() == FolderLock::kFile ||
                         entry.path().extension() == ".part" ||
                         entry.path().filename().string().starts_with(kStudyStoreFile);
    if (!is_ours) {
      throw InputError(fmt::format("{} holds no study, but it has {}; choose a new or empty folder for --out",
                                   folder.string(), quote(entry.path().filename().string())));
    }
  }
  // It will hold personal data.
  fs::permissions(folder, fs::perms::owner_all);
  return folder;
}

StoredStudy claim_study(const fs::path& folder, StudyClaim claim) {
  StudyRecord& record = claim.record;
  record.id = random_secret(4);
  if (fs::exists(folder / kStudyRecordFile)) {
    const StoredStudy stored = open_study(folder);
    record.id = stored.record.id;
    if (claim.only_scores || !stored.store.is_empty()) {
      check_is_same_study(stored, claim);
      record.is_rehearsal = stored.record.is_rehearsal;
      record.fixed = stored.record.fixed;
    } else if (stored.record.fixed != record.fixed) {
      stored.store.erase_targets();
    }
  } else if (!Store(folder).is_empty()) {
    // The store is made first, so that a record without one can only mean a loss.
    throw InputError(fmt::format("{} has participants, but lacks {}, which says what study they took",
                                 folder.string(), kStudyRecordFile));
  }
  write_atomically(folder / kStudyRecordFile, record_json(record));
  return open_study(folder);
}

}  // namespace

StoredStudy open_study(const fs::path& folder) {
  StudyRecord record = read_record(folder);
  if (!fs::exists(folder / kStudyStoreFile)) {
    throw InputError(
        fmt::format("{} lacks {}, which holds the participants", folder.string(), kStudyStoreFile));
  }
  return {.folder = folder, .record = std::move(record), .store = Store(folder)};
}

StudyFolder::StudyFolder(const fs::path& folder, StudyClaim claim)
    : lock_(checked_folder(folder, claim), "another process is serving, rehearsing or scoring this study"),
      study_(claim_study(folder, std::move(claim))) {}

std::string StudyFolder::researcher_token() const {
  constexpr std::size_t kBytes = 16;
  const fs::path file = study_.folder / kStudyTokenFile;
  if (!fs::exists(file)) {
    write_atomically(file, random_secret(kBytes) + "\n");
    fs::permissions(file, fs::perms::owner_read | fs::perms::owner_write);
  }
  std::string token = trim(read_document(file).text);
  if (token.size() < kBytes) {
    throw InputError(fmt::format("{}: a token needs at least {} characters; delete the file to get a new one",
                                 file.string(), kBytes));
  }
  return token;
}

std::string delete_participant(const StoredStudy& study, const std::string& id) {
  const std::string participant =
      study.store.participant_with_prolific_id(trim(id)).value_or(lower(trim(id)));
  if (!study.store.find(participant)) {
    throw InputError(fmt::format("{} has no participant with the pseudonym or Prolific ID {}",
                                 study.folder.string(), quote(id)));
  }
  study.store.erase(participant);
  return participant;
}

}  // namespace querist::study
