#include "harness/models/shared_cache.hpp"

#include <fmt/format.h>

#include <random>

#include "harness/io/files.hpp"

namespace querist::models {
namespace {

// SQLite's log needs memory that its writers share, so two machines would corrupt one file.
std::filesystem::path cache_file() {
  const std::filesystem::path folder = make_folder(cache_folder());
  const bool is_shared = is_on_network(folder) || environment_variable("SLURM_JOB_ID");
  return folder / (is_shared ? fmt::format("calls.{}.sqlite", host_name()) : kCallsFile);
}

std::string random_name() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}", random(), random());
}

}  // namespace

SharedCache::SharedCache() : store_(cache_file(), true), origin_(random_name()) {}

std::optional<CachedReply> SharedCache::find(const std::string& key) {
  const std::optional<std::string> body = store_.find(key);
  return body ? std::optional(CachedReply{.body = *body, .origin = store_.origin_of(key)}) : std::nullopt;
}

void SharedCache::add(const std::string& key, const std::string& request, const std::string& reply) {
  store_.keep_from(origin_, key, request, reply);
}

}  // namespace querist::models
