#include "harness/io/data_files.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "harness/core/errors.hpp"
#include "harness/core/hash.hpp"
#include "harness/io/files.hpp"
#include "metrics/text/unicode.hpp"

namespace querist {
namespace {

namespace fs = std::filesystem;

bool is_validation(std::string_view split) {
  return split == "val" || split == "dev" || split == "validation";
}

const Split& find_split(const DataRequest& request, std::span<const Split> splits) {
  if (request.split.empty() || (request.path && request.split == kFileSplit)) {
    return splits.front();
  }
  Strings names;
  for (const Split& split : splits) {
    if (is_validation(split.name) && is_validation(request.split)) {
      return split;
    }
    names.push_back(split.name);
  }
  names.emplace_back(kSampleSplit);
  const std::size_t position = choose(request.suite + " split", request.split, names);
  return splits[position == splits.size() ? 0 : position];
}

std::vector<fs::path> folders_to_search(const DataRequest& request) {
  if (request.split == kSampleSplit) {
    return {request.suite};
  }
  if (request.path) {
    return {*request.path, *request.path / request.suite};
  }
  std::vector<fs::path> folders = data_folders();
  for (fs::path& folder : folders) {
    folder /= request.suite;
  }
  return folders;
}

}  // namespace

fs::path fetched_data_folder() { return cache_folder() / "data"; }

std::vector<fs::path> data_folders() {
  if (const std::optional<std::string> own = environment_variable("QUERIST_DATA")) {
    return {*own, fetched_data_folder()};
  }
  return {fetched_data_folder()};
}

DataFiles::DataFiles(const DataRequest& request, std::span<const Split> splits,
                     std::span<const BundledFile> bundle)
    : bundle_(bundle), encoding_(request.encoding) {
  const Split& split = find_split(request, splits);
  wanted_split_ = split_ = request.split == kSampleSplit ? request.split : split.name;
  if (request.path && is_sample()) {
    throw InputError("--split sample is the bundled sample, so it cannot be combined with --data");
  }
  if (request.path && !fs::is_directory(*request.path)) {
    main_ = *request.path;
    const auto names_file = [&](const Split& some) {
      return std::ranges::find(some.files, main_name().string()) != some.files.end();
    };
    if (!names_file(split)) {
      const auto own = std::ranges::find_if(splits, names_file);
      split_ = own == splits.end() ? kFileSplit : own->name;
    }
    return;
  }
  Strings searched;
  for (const fs::path& folder : folders_to_search(request)) {
    for (const std::string& file : split.files) {
      if (const std::optional<fs::path> found = find(folder / file)) {
        main_ = *found;
        return;
      }
    }
    searched.push_back(folder.string());
  }
  throw InputError(fmt::format(
      "no {0} data: found no {1} in {2}. {3}Give --data PATH, set QUERIST_DATA, "
      "or try --split sample",
      request.suite, join(split.files, " or "), join(searched, " or "),
      request.can_be_fetched ? fmt::format("`querist data fetch {}` downloads it. ", request.suite) : ""));
}

fs::path DataFiles::main_name() const { return main_.extension() == ".gz" ? main_.stem() : main_.filename(); }

std::optional<fs::path> DataFiles::find(const fs::path& path) const {
  for (const std::string& name : {path.string(), path.string() + ".gz"}) {
    if (is_sample() ? std::ranges::find(bundle_, name, &BundledFile::name) != bundle_.end()
                    : fs::exists(name)) {
      return name;
    }
  }
  return std::nullopt;
}

Document DataFiles::read_beside(const std::string& name) {
  const fs::path path = find(main_.parent_path() / name).value_or(main_.parent_path() / name);
  const auto bundled = std::ranges::find(bundle_, path.string(), &BundledFile::name);
  std::string bytes =
      is_sample() && bundled != bundle_.end() ? std::string(bundled->bytes) : read_bytes(path);
  checksums_[name.ends_with(".gz") ? fs::path(name).stem().string() : name] = sha256(bytes);
  return make_document(path.string(), std::move(bytes), encoding_);
}

}  // namespace querist
