#pragma once

#include <string>

namespace querist {

std::string version();

}  // namespace querist
