#include "harness/checkpoints/hub.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <thread>
#include <utility>

#include "harness/core/hash.hpp"
#include "harness/core/numbers.hpp"
#include "harness/io/files.hpp"
#include "harness/io/http.hpp"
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

bool is_read_by_decoder(const std::string& name) {
  const bool is_weights =
      name.ends_with(".safetensors") && (name.starts_with("model") || name.starts_with("adapter_"));
  return is_plain_name(name) &&
         (is_weights || is_one_of(name,
                                  "config.json generation_config.json tokenizer.json tokenizer_config.json "
                                  "special_tokens_map.json chat_template.jinja model.safetensors.index.json "
                                  "adapter_config.json querist_training.json"));
}

/// Returns the entity tag.
std::string hub_get(const std::string& route, const std::function<void(std::string_view)>& take) {
  const std::string endpoint = environment_variable("HF_ENDPOINT").value_or("https://huggingface.co");
  const std::string url = endpoint.substr(0, endpoint.find_last_not_of('/') + 1) + route;
  const long timeout = parse_number<long>(first_set({"HF_HUB_DOWNLOAD_TIMEOUT"}).value_or("")).value_or(60);
  const DownloadResult result =
      http_get({.url = url, .token = hub_token(), .connect_seconds = 10, .stall_seconds = timeout}, take);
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
    return fs::is_directory(snapshot) ? std::optional(snapshot) : std::nullopt;
  }

  [[nodiscard]] fs::path download() {
    Document listing{.name = "the hub's listing of " + name_};
    hub_get(fmt::format("/api/models/{}/revision/{}", name_, revision_),
            [&](std::string_view bytes) { listing.text += bytes; });
    const Json model = Json::parse(listing);
    const std::string commit = model["sha"].text();
    if (!is_hex(commit, kCommitDigits)) {
      model["sha"].fail("expected a commit");
    }
    const fs::path snapshot = folder_ / "snapshots" / commit;
    for (const Json& sibling : model["siblings"].items()) {
      if (const std::string file = sibling["rfilename"].text();
          is_read_by_decoder(file) && !fs::exists(snapshot / file)) {
        download_file(commit, {.name = file});
      }
    }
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
    const File out(part, O_WRONLY | O_CREAT | O_TRUNC);
    Progress bar(file, wanted.bytes);
    const std::string tag =
        hub_get(fmt::format("/{}/resolve/{}/{}", name_, commit, file), [&](std::string_view bytes) {
          out.write(bytes);
          bar.advance(bytes.size());
        });
    out.sync();
    const std::string checksum = sha256_of_file(part);
    const std::string& expected = wanted.sha256.empty() ? tag : wanted.sha256;
    if (is_hex(expected, kSha256Digits) && expected != checksum) {
      fs::remove(part);
      throw InputError(
          fmt::format("{} of {} arrived with the SHA-256 {}, not {}", file, name_, checksum, expected));
    }
    const std::string blob = is_hex(tag, kCommitDigits) ? tag : checksum;
    fs::rename(part, folder_ / "blobs" / blob);
    make_folder(link.parent_path());
    fs::remove(link);
    fs::create_symlink("../../blobs/" + blob, link);
  }

 private:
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
    return repository.download();
  } catch (const std::runtime_error& error) {
    if (!cached) {
      throw;
    }
    warn(fmt::format("using the cached copy of {}, since {}", model, error.what()));
    return *cached;
  }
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
