// What Querist throws. The program's exit statuses follow these types.
#pragma once

#include <stdexcept>

#pragma GCC visibility push(default)
namespace querist {

/// Bad usage or input. The message names the file, the place and the cause.
struct InputError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Something that an episode depends on is down. The episode is missing, not wrong.
struct Outage : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Something has stopped the whole run, which the same command can resume.
struct Interrupted : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace querist
#pragma GCC visibility pop
