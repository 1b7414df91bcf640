#include "harness/models/calls.hpp"

#include "harness/io/files.hpp"

namespace querist::models {

void Calls::keep_in(const std::filesystem::path& folder) {
  if (are_made()) {
    own_.emplace(folder / kCallsFile, false);
  }
}

void Calls::take_from(const std::filesystem::path& run, bool offline) {
  offline_ = offline;
  if (own_ && std::filesystem::exists(run / kCallsFile)) {
    own_->absorb(run / kCallsFile);
  }
}

CallStore& Calls::cache() {
  std::call_once(cache_opened_, [this] { cache_.emplace(make_folder(cache_folder()) / kCallsFile, true); });
  return *cache_;
}

std::optional<std::string> Calls::find(const std::string& key, const std::string& request, bool reusable) {
  if (!own_) {
    return std::nullopt;
  }
  if (std::optional<std::string> reply = own_->find(key); reply || !reusable || offline_) {
    return reply;
  }
  const std::optional<std::string> cached = cache().find(key);
  return cached ? std::optional(own_->keep(key, request, *cached)) : std::nullopt;
}

std::string Calls::keep(const std::string& key, const std::string& request, const std::string& reply,
                        bool reusable) {
  return own_ ? own_->keep(key, request, reusable ? cache().keep(key, request, reply) : reply) : reply;
}

void Calls::add_usage(const std::string& role, const Usage& usage) {
  if (own_) {
    own_->add_usage(role, usage);
  }
}

std::map<std::string, Usage> Calls::usage() { return own_ ? own_->usage() : std::map<std::string, Usage>{}; }

}  // namespace querist::models
