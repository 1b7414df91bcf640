#pragma once

#include <cstdint>
#include <vector>

#include "harness/core/task.hpp"
#include "harness/io/document.hpp"

namespace querist::pacific {

enum class Protocol : std::uint8_t {
  kInteractive,  ///< An ambiguous request and the reply to it are one task, named by the reply's uid.
  kTurns,        ///< Every turn is a task, as the authors score it.
};

std::vector<Task> read_tasks(const Document& document, Protocol protocol);

}  // namespace querist::pacific
