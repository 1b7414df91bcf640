#include "harness/core/version.hpp"

namespace querist {

std::string version() { return QUERIST_VERSION; }

}  // namespace querist
