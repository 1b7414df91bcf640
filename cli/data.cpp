#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "library/built_in.hpp"
#include "simulators/semantic/terms.hpp"
#include "simulators/validation/sources.hpp"

namespace querist {
namespace {

namespace fs = std::filesystem;

/// In the order of FileState's enumerators.
constexpr std::array<std::string_view, 4> kStateNames{"absent", "verified", "unchecked", "different"};

struct FileFinding {
  std::string suite;
  fs::path path;
  FileState state = FileState::kAbsent;
};

std::vector<SuiteEntry> chosen_suites(const DataArguments& arguments) {
  const Catalogs catalogs = built_in_catalogs();
  Catalog<SuiteEntry> known = catalogs.suites;
  known.add(validation::clarifying_source());
  known.add(validation::qulac_source());
  std::vector<SuiteEntry> suites;
  suites.reserve(arguments.suites.size());
  for (const std::string& name : arguments.suites) {
    suites.push_back(known.find(name));
  }
  return suites.empty() ? catalogs.suites.entries() : suites;
}

/// Each file as a run would find it: in the first folder that has it.
std::vector<FileFinding> inspect(const SuiteEntry& suite, const std::vector<fs::path>& folders) {
  std::vector<FileFinding> findings;
  for (const Download& download : suite.downloads) {
    for (const DataFile& file : download.files) {
      const std::string& name = suite.listing.name;
      const auto holder = std::ranges::find_if(
          folders, [&](const fs::path& folder) { return fs::exists(folder / name / file.name); });
      const fs::path folder = (holder == folders.end() ? folders.front() : *holder) / name;
      findings.push_back({.suite = name, .path = folder / file.name, .state = verify(file, folder)});
    }
  }
  return findings;
}

void print_findings(const std::vector<FileFinding>& findings, bool as_json) {
  JsonOutput files = JsonOutput::array();
  std::vector<std::vector<std::string>> rows;
  for (const FileFinding& finding : findings) {
    const std::string state(kStateNames.at(static_cast<std::size_t>(finding.state)));
    files.push_back({{"suite", finding.suite}, {"path", finding.path.string()}, {"state", state}});
    rows.push_back({finding.suite, state, finding.path.string()});
  }
  print(as_json ? pretty({{"files", files}}) : aligned(rows));
}

/// False if the address could not be reached.
bool fetch_if_needed(Download download, const fs::path& folder, const std::string& mirror) {
  const auto is_sound = [&](const DataFile& file) {
    const FileState state = verify(file, folder);
    return state == FileState::kVerified || state == FileState::kUnchecked;
  };
  if (std::ranges::all_of(download.files, is_sound)) {
    return true;
  }
  if (!mirror.empty()) {
    // A file that lies in folders of its own keeps them, since others may have its name.
    const std::string own = "/" + download.files.front().name;
    download.url = mirror.substr(0, mirror.find_last_not_of('/') + 1) +
                   (download.url.ends_with(own) ? own : download.url.substr(download.url.rfind('/')));
  }
  notice("downloading " + download.url);
  try {
    fetch(download, folder);
    return true;
  } catch (const Outage& outage) {
    notice(fmt::format("error: {}", outage.what()));
    return false;
  }
}

}  // namespace

Exit fetch_command(const DataArguments& arguments) {
  DataArguments data = arguments;
  if (std::erase(data.suites, "encoders") > 0) {
    semantic::Encoders(notice).fetch();
    notice("the encoders are in the Hugging Face cache; both are under the Apache licence 2.0");
  }
  const fs::path folder = arguments.folder.empty() ? fetched_data_folder() : fs::path(arguments.folder);
  std::vector<FileFinding> findings;
  Exit status = Exit::kDone;
  std::set<std::string> licences;
  const bool wants_data = arguments.suites.empty() || !data.suites.empty();
  for (const SuiteEntry& suite : wants_data ? chosen_suites(data) : std::vector<SuiteEntry>{}) {
    for (const Download& download : suite.downloads) {
      if (licences.insert(download.licence).second) {
        notice("licence: " + download.licence);
      }
      if (!fetch_if_needed(download, folder / suite.listing.name, arguments.mirror)) {
        status = Exit::kIncomplete;
      }
    }
    std::ranges::move(inspect(suite, {folder}), std::back_inserter(findings));
  }
  print_findings(findings, arguments.json);
  return status;
}

Exit path_command(const DataArguments& arguments) {
  JsonOutput paths = JsonOutput::object();
  std::string lines;
  for (const SuiteEntry& suite : chosen_suites(arguments)) {
    const std::string path = DataFiles({.suite = suite.listing.name}, suite.splits, {}).main_path();
    paths[suite.listing.name] = path;
    lines += path + "\n";
  }
  print(arguments.json ? pretty(paths) : lines);
  return Exit::kDone;
}

Exit verify_command(const DataArguments& arguments) {
  const std::vector<fs::path> folders =
      arguments.folder.empty() ? data_folders() : std::vector<fs::path>{arguments.folder};
  const auto is_absent = [](const FileFinding& finding) { return finding.state == FileState::kAbsent; };
  std::vector<FileFinding> findings;
  std::string lacking;
  for (const SuiteEntry& suite : chosen_suites(arguments)) {
    std::vector<FileFinding> own = inspect(suite, folders);
    if (!arguments.suites.empty() && std::ranges::all_of(own, is_absent)) {
      lacking += " " + suite.listing.name;
    }
    std::ranges::move(own, std::back_inserter(findings));
  }
  print_findings(findings, arguments.json);
  if (const auto altered = std::ranges::find(findings, FileState::kDifferent, &FileFinding::state);
      altered != findings.end()) {
    throw InputError(
        fmt::format("{}: its checksum is not the official file's; it is truncated or was changed",
                    altered->path.string()));
  }
  if (!lacking.empty() || std::ranges::all_of(findings, is_absent)) {
    throw InputError(fmt::format("there is no official file to verify; run `querist data fetch{}`", lacking));
  }
  return Exit::kDone;
}

}  // namespace querist
