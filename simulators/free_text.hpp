#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "harness/core/simulators.hpp"

namespace querist {

/// The one detail that a free reply gives, if any, as far as its words tell: it must bring one of the
/// detail's own, and with the question cover half of them.
std::vector<std::size_t> details_in(const Conversation& conversation, std::string_view question,
                                    const std::string& reply);

/// As much of an output as a judge reads. Words count as people count them, between spaces.
std::string judged_text(std::string_view output);

}  // namespace querist
