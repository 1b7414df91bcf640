#pragma once

#include <optional>
#include <string>

#include "harness/models/call_store.hpp"

namespace querist::models {

struct CachedReply {
  std::string body;
  /// Names the run that put it in the cache. Two runs may have met other weights under one revision.
  std::string origin;
};

/// The cache of replies across runs, as one run sees it. It lies in the user's cache folder, and holds only
/// the replies of models with a declared revision. Safe from many threads.
class SharedCache {
 public:
  SharedCache();

  std::optional<CachedReply> find(const std::string& key);
  void add(const std::string& key, const std::string& request, const std::string& reply);

 private:
  CallStore store_;
  /// This run's name in the cache.
  std::string origin_;
};

}  // namespace querist::models
