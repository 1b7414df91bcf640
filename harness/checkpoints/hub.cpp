#include "harness/checkpoints/hub.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <thread>
#include <utility>

#include "harness/checkpoints/architecture.hpp"
#include "harness/checkpoints/checkpoint.hpp"
#include "harness/core/hash.hpp"
#include "harness/core/numbers.hpp"
#include "harness/io/download.hpp"
#include "harness/io/files.hpp"
#include "harness/io/json.hpp"
#include "harness/io/progress.hpp"
#include "harness/text/words.hpp"
#include "metrics/text/unicode.hpp"

namespace querist::checkpoints {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kCommitDigits = 40;
constexpr std::size_t kSha256Digits = 64;

std::optional<std::string> first_set(const Strings& names) {
  for (const std::string& name : names) {
    if (std::optional<std::string> value = environment_variable(name)) {
      return value;
    }
  }
  return std::nullopt;
}

bool is_switched_on(const Strings& names) {
  return is_one_of(lower(first_set(names).value_or("0")), "1 on yes true");
}

bool is_hub_offline() { return is_switched_on({"HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE"}); }

fs::path with_home(const std::string& path) {
  return path.starts_with("~/") ? environment_variable("HOME").value_or(".") + path.substr(1) : path;
}

fs::path hub_home() {
  return with_home(environment_variable("HF_HOME").value_or(cache_folder().parent_path() / "huggingface"));
}

std::string hub_token() {
  const fs::path file = with_home(environment_variable("HF_TOKEN_PATH").value_or(hub_home() / "token"));
  if (is_switched_on({"HF_HUB_DISABLE_IMPLICIT_TOKEN"})) {
    return "";
  }
  const std::optional<std::string> token = first_set({"HF_TOKEN", "HUGGING_FACE_HUB_TOKEN"});
  return trim(token.value_or(!token && fs::is_regular_file(file) ? read_bytes(file) : ""));
}

bool is_hex(std::string_view text, std::size_t digits) {
  return text.size() == digits && text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

/// Such a name cannot leave its folder, or change an address's meaning.
bool is_plain_name(std::string_view name) {
  return !name.empty() && !contains(name, "..") && std::ranges::all_of(name, [](char letter) {
    return letter > 0 && (is_word_letter(static_cast<char32_t>(letter)) || letter == '-' || letter == '.');
  });
}

bool is_weights(const std::string& name) {
  return is_plain_name(name) && name.ends_with(".safetensors") &&
         (name.starts_with("model") || name.starts_with("adapter_"));
}

bool is_settings(const std::string& name) {
  return is_one_of(name,
                   "config.json generation_config.json tokenizer.json tokenizer_config.json "
                   "special_tokens_map.json chat_template.jinja model.safetensors.index.json "
                   "adapter_config.json querist_training.json");
}

/// Whether the download of a snapshot came to its end. The weights come last.
bool has_all_weights(const fs::path& snapshot) {
  try {
    return fs::exists(snapshot / kAdapterWeights) || !weight_files(snapshot).empty();
  } catch (const InputError&) {
    return false;
  }
}

DownloadRequest hub_request(const std::string& route) {
  const std::string endpoint = environment_variable("HF_ENDPOINT").value_or("https://huggingface.co");
  return {
      .url = endpoint.substr(0, endpoint.find_last_not_of('/') + 1) + route,
      .token = hub_token(),
      .connect_seconds = 10,
      .stall_seconds = parse_number<long>(first_set({"HF_HUB_DOWNLOAD_TIMEOUT"}).value_or("")).value_or(60)};
}

/// Returns the entity tag.
std::string hub_get(const DownloadRequest& request, const TakeBytes& take, const Warn& warn) {
  const std::string& url = request.url;
  const DownloadResult result = download_with_retries(request, take, warn);
  if (result.status == 401 || result.status == 403 || result.status == 404) {
    throw InputError(
        fmt::format("{}: HTTP {}: there is no such model or revision, or it needs a token in HF_TOKEN", url,
                    result.status));
  }
  if (!result.failure.empty()) {
    throw Outage(fmt::format("{}: download failed: {}", url, result.failure));
  }
  return result.entity_tag;
}

/// Throws what loading would, as far as the small files can tell, so that no weights are downloaded in vain.
void check_loadable(const fs::path& snapshot) {
  check_has_settings(snapshot);
  read_architecture(read_document(snapshot / "config.json"));
}

class Repository {
 public:
  Repository(const std::string& model, Warn warn) : warn_(std::move(warn)) {
    const Strings parts = split(model, "@");
    name_ = parts.front();
    revision_ = parts.size() > 1 ? parts.back() : "main";
    const Strings words = split(name_, "/");
    if (parts.size() > 2 || words.size() != 2 || !std::ranges::all_of(words, is_plain_name) ||
        !is_plain_name(revision_)) {
      throw InputError(
          fmt::format("{} is not written hf:ORG/NAME or hf:ORG/NAME@REVISION", quote("hf:" + model)));
    }
    const std::string cache =
        first_set({"HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE"}).value_or(hub_home() / "hub");
    folder_ = with_home(cache) / ("models--" + join(words, "--"));
  }

  [[nodiscard]] const fs::path& folder() const { return folder_; }

  [[nodiscard]] std::optional<fs::path> cached() const {
    const fs::path reference = folder_ / "refs" / revision_;
    const fs::path snapshot =
        folder_ / "snapshots" / (fs::exists(reference) ? trim(read_bytes(reference)) : revision_);
    return has_all_weights(snapshot) ? std::optional(snapshot) : std::nullopt;
  }

  /// Without `retries`, one failure to list the files is the end.
  [[nodiscard]] fs::path download(bool retries, bool wants_weights) {
    Document listing{.name = "the hub's listing of " + name_};
    DownloadRequest request = hub_request(fmt::format("/api/models/{}/revision/{}", name_, revision_));
    request.retries = retries ? request.retries : 0;
    hub_get(
        request,
        [&](std::uint64_t offset, std::string_view bytes) { listing.text.erase(offset).append(bytes); },
        warn_);
    const Json model = Json::parse(listing);
    const std::string commit = model["sha"].text();
    if (!is_hex(commit, kCommitDigits)) {
      model["sha"].fail("expected a commit");
    }
    const fs::path snapshot = folder_ / "snapshots" / commit;
    Strings files;
    for (const Json& sibling : model["siblings"].items()) {
      files.push_back(sibling["rfilename"].text());
    }
    const auto download_each = [&](bool (*is_wanted)(const std::string&)) {
      for (const std::string& file : files) {
        if (is_wanted(file) && !fs::exists(snapshot / file)) {
          download_file(commit, {.name = file});
        }
      }
    };
    download_each(is_settings);
    if (!fs::exists(snapshot / kAdapterConfig)) {
      check_loadable(snapshot);
    }
    if (!wants_weights) {
      return snapshot;
    }
    download_each(is_weights);
    if (cached() != snapshot) {
      write_atomically(make_folder(folder_ / "refs") / revision_, commit);
    }
    return snapshot;
  }

  /// Where `wanted` has no checksum, the one that the hub names is checked.
  void download_file(const std::string& commit, const PinnedFile& wanted) {
    const std::string& file = wanted.name;
    const fs::path link = folder_ / "snapshots" / commit / file;
    const fs::path part =
        make_folder(folder_ / "blobs") / fmt::format("{}.incomplete", sha256(commit + file));
    const File lock(make_folder(folder_.parent_path() / ".locks" / folder_.filename()) / "querist.lock",
                    O_WRONLY | O_CREAT);
    while (!lock.try_lock()) {
      std::this_thread::sleep_for(std::chrono::seconds(1));
    }
    if (fs::exists(link)) {
      return;
    }
    if (!std::exchange(has_announced_, true)) {
      warn_(fmt::format("downloading {} into {}", name_, folder_.string()));
    }
    // A part that an earlier process left may be damaged, as by a crash, so a wrong checksum then gets a
    // fresh start.
    std::string tag;
    std::string checksum;
    for (bool may_resume = fs::exists(part);; may_resume = false) {
      tag = complete(part, commit, wanted);
      checksum = sha256_of_file(part);
      const std::string& expected = wanted.sha256.empty() ? tag : wanted.sha256;
      if (!is_hex(expected, kSha256Digits) || expected == checksum) {
        break;
      }
      fs::remove(part);
      if (!may_resume) {
        throw InputError(
            fmt::format("{} of {} arrived with the SHA-256 {}, not {}", file, name_, checksum, expected));
      }
    }
    const std::string blob = is_hex(tag, kCommitDigits) ? tag : checksum;
    fs::rename(part, folder_ / "blobs" / blob);
    make_folder(link.parent_path());
    fs::remove(link);
    fs::create_symlink("../../blobs/" + blob, link);
  }

 private:
  /// Appends to `part` what it lacks of the file, and returns the entity tag.
  [[nodiscard]] std::string complete(const fs::path& part, const std::string& commit,
                                     const PinnedFile& wanted) const {
    const File out(part, O_WRONLY | O_CREAT | O_APPEND);
    DownloadRequest request = hub_request(fmt::format("/{}/resolve/{}/{}", name_, commit, wanted.name));
    request.first_byte = fs::file_size(part);
    Progress bar(wanted.name, wanted.bytes);
    std::uint64_t shown = 0;
    const auto take = [&](std::uint64_t offset, std::string_view bytes) {
      if (offset == 0) {
        fs::resize_file(part, 0);
      }
      out.write(bytes);
      if (const std::uint64_t end = offset + bytes.size(); end > shown) {
        bar.advance(end - shown);
        shown = end;
      }
    };
    std::string tag = hub_get(request, take, warn_);
    out.sync();
    return tag;
  }

  Warn warn_;
  bool has_announced_ = false;
  std::string name_;
  std::string revision_;
  fs::path folder_;
};

}  // namespace

fs::path hub_snapshot(const std::string& model, const Warn& warn) {
  Repository repository(model, warn);
  const std::optional<fs::path> cached = repository.cached();
  if (is_hub_offline()) {
    if (!cached) {
      throw InputError(
          fmt::format("hf:{} is not in the Hugging Face cache, and HF_HUB_OFFLINE is set", model));
    }
    return *cached;
  }
  try {
    return repository.download(!cached, true);
  } catch (const std::runtime_error& error) {
    if (!cached) {
      throw;
    }
    warn(fmt::format("using the cached copy of {}, since {}", model, error.what()));
    return *cached;
  }
}

fs::path hub_settings(const std::string& model, const Warn& warn) {
  Repository repository(model, warn);
  if (const std::optional<fs::path> cached = repository.cached()) {
    return *cached;
  }
  // Offline, that function says what is missing.
  return is_hub_offline() ? hub_snapshot(model, warn) : repository.download(true, false);
}

fs::path pinned_snapshot(const PinnedModel& model, const Warn& warn) {
  Repository repository(model.name, warn);
  const fs::path snapshot = repository.folder() / "snapshots" / model.commit;
  for (const PinnedFile& file : model.files) {
    if (fs::exists(snapshot / file.name)) {
      continue;
    }
    if (is_hub_offline()) {
      throw InputError(file.name + " is missing, and HF_HUB_OFFLINE is set");
    }
    repository.download_file(model.commit, file);
  }
  return snapshot;
}

fs::path hub_folder(const std::string& model) { return Repository(model, {}).folder(); }

}  // namespace querist::checkpoints
