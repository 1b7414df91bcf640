#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "harness/experiment/experiment.hpp"
#include "harness/experiment/observer.hpp"
#include "harness/plugin/env_server.hpp"

namespace querist {

/// The fields are the flags of `querist env`.
struct EnvRequest {
  Axes axes;
  std::vector<std::string> options;
  int concurrency = kUsualConcurrency;
  std::optional<double> max_cost;
};

/// What the server needs of its process. Work that is under way cannot be cancelled, so a failure ends it.
struct EnvProcess {
  /// Writes to standard output.
  std::function<void(std::string_view)> print;
  /// Does the work, and ends the process if that throws.
  std::function<void(const std::function<void()>&)> end_on_failure;
  /// Ends the process, once nobody reads its output.
  std::function<void()> hang_up;
  Warn warn;
};

/// Answers the requests on standard input until that ends.
EnvServer::Stop serve_environment(const Catalogs& catalogs, const EnvRequest& request,
                                  const EnvProcess& process);

}  // namespace querist
