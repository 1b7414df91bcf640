#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

#include "harness/core/suite.hpp"

namespace querist {

/// How a reply came to give a detail away.
enum class Disclosure : std::uint8_t { kNone, kSpecific, kTopic, kVolunteered };
/// In the order of the enumerators.
constexpr std::array<std::string_view, 4> kDisclosureNames{"none", "specific", "topic", "volunteered"};

/// One verdict on the reply of that turn for each hidden detail. Called from many threads, and may throw
/// Outage.
using Auditor = std::function<std::vector<Disclosure>(const Outcome&, std::size_t turn)>;

/// Goes by shared words and topics, and by the outcome's judge.
Auditor lexical_auditor();
Auditor llm_auditor(const Setup& setup);

}  // namespace querist
