#include "harness/models/spot_check.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "harness/models/chat.hpp"

namespace querist::models {
namespace {

/// Batching moves a server's numbers by a little; other weights move them by more than a hundredth.
bool numbers_agree(const nlohmann::json& one, const nlohmann::json& other) {
  if (!one.is_array() || !other.is_array() || one.size() != other.size()) {
    return one == other;
  }
  const auto number = [](const nlohmann::json& item) { return item.is_number() ? item.get<double>() : 0; };
  double distance = 0;
  double length = 0;
  for (std::size_t at = 0; at < one.size(); ++at) {
    distance += (number(one[at]) - number(other[at])) * (number(one[at]) - number(other[at]));
    length += number(one[at]) * number(one[at]);
  }
  return distance <= 1e-4 * length;
}

}  // namespace

bool SpotCheck::trusts_cache(const std::function<bool()>& agrees_with_server) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return has_failed_ || passed_ == kChecks || passed_ + in_flight_ < kChecks; });
  if (has_failed_ || passed_ == kChecks) {
    return !has_failed_;
  }
  ++in_flight_;
  const auto settle = [&](std::optional<bool> agrees) {
    lock.lock();
    --in_flight_;
    passed_ += agrees == true ? 1U : 0U;
    has_failed_ = has_failed_ || agrees == false;
    changed_.notify_all();
  };
  lock.unlock();
  try {
    settle(agrees_with_server());
  } catch (...) {
    settle(std::nullopt);
    throw;
  }
  return false;
}

bool replies_agree(const std::string& one, const std::string& other) {
  if (const std::optional<ChatReply> said = parse_chat_reply(one)) {
    const std::optional<ChatReply> again = parse_chat_reply(other);
    return again && again->text == said->text && again->truncated == said->truncated;
  }
  const nlohmann::json first = nlohmann::json::parse(one, nullptr, false);
  const nlohmann::json second = nlohmann::json::parse(other, nullptr, false);
  const auto places = {"/choices/0/logprobs/token_logprobs", "/data/0/embedding", "/data/0/b64_json"};
  return std::ranges::any_of(places, [&](const char* place) {
    const nlohmann::json::json_pointer pointer(place);
    return first.contains(pointer) && second.contains(pointer) &&
           numbers_agree(first[pointer], second[pointer]);
  });
}

}  // namespace querist::models
