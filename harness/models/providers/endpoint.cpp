#include "harness/models/providers/endpoint.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "harness/core/hash.hpp"
#include "harness/core/random.hpp"
#include "harness/io/json.hpp"
#include "metrics/text/unicode.hpp"

namespace querist::models {
namespace {

constexpr double kLongestWait = 120;

std::chrono::nanoseconds span_of(double seconds) {
  return std::chrono::duration_cast<std::chrono::nanoseconds>(std::chrono::duration<double>(seconds));
}

/// Error bodies come nested, flat, or in a list of one.
std::string message_in(const std::string& body) {
  std::optional<Json> error = Json::try_parse(body);
  if (error && error->is_list() && !error->items().empty()) {
    error = error->items().front();
  }
  for (const char* key : {"error", "message"}) {
    if (error && error->is_object() && error->has(key)) {
      error = (*error)[key];
    }
  }
  std::u32string text = decode(error && error->is_text() ? error->text() : body).substr(0, 300);
  std::ranges::replace_if(text, is_control, U' ');
  return encode(text);
}

std::string cause_of(const HttpReply& reply) {
  if (reply.status == 0) {
    return reply.failure;
  }
  return reply.status == 200 ? "the reply is cut off, aborted, or of another form"
                             : fmt::format("HTTP {}: {}", reply.status, message_in(reply.body));
}

bool mentions(const std::string& body, std::initializer_list<std::string_view> signs) {
  const std::string text = lower(body);
  return std::ranges::any_of(signs, [&](std::string_view sign) { return contains(text, sign); });
}

}  // namespace

Endpoint::Endpoint(std::string base_url, Warn warn)
    : base_url_(std::move(base_url)), warn_(std::move(warn)) {}

std::string Endpoint::post(JsonClient& http, const std::string& route, const std::string& body,
                           std::size_t retries, const std::function<bool(const std::string&)>& is_whole) {
  HttpReply reply;
  for (std::size_t attempt = 0; attempt <= retries; ++attempt) {
    // From a quarter of a second to eight, spread so that calls that failed together come back apart.
    const bool backs_off = attempt > 0 && !reply.retry_after;
    wait_for_turn(backs_off ? std::min(0.125 * std::exp2(attempt), 8.0) *
                                  (1 - (0.25 * Random(sha256(body)).uniform()))
                            : 0);
    reply = http.post(base_url_ + route, body);
    if (reply.status == 200 && is_whole(reply.body)) {
      const std::scoped_lock guard(mutex_);
      lost_in_a_row_ = 0;
      return std::move(reply.body);
    }
    throw_if_final(reply, cause_of(reply));
    if (reply.retry_after) {
      cool_down(*reply.retry_after);
    }
  }
  const std::string cause = fmt::format("{}, after {} tries", cause_of(reply), retries + 1);
  if (std::unique_lock lock(mutex_); ++lost_in_a_row_ >= 2 || reply.unreachable) {
    lock.unlock();
    stop(cause);
  }
  throw Outage(cause);
}

void Endpoint::try_again() {
  const std::scoped_lock guard(mutex_);
  if (!out_of_quota_ && Clock::now() >= shunned_until_.load() && std::exchange(stop_cause_, std::nullopt)) {
    lost_in_a_row_ = 0;
  }
}

void Endpoint::throw_if_final(const HttpReply& reply, const std::string& cause) {
  const long status = reply.status;
  if (reply.too_large) {
    throw Outage("the server's reply is larger than 16 MiB");
  }
  // A daily quota may still suggest a short wait, so its name is what counts.
  if (status == 402 ||
      (status == 429 && mentions(reply.body, {"insufficient_quota", "perday", "per day", "daily"}))) {
    out_of_quota_ = true;
    stop("the quota is used up: " + cause);
  }
  if (reply.retry_after > kLongestWait) {
    constexpr double kDay = 86'400;
    shunned_until_ = Clock::now() + span_of(std::min(*reply.retry_after, kDay));
    stop(fmt::format("it asks for a wait of {} seconds: {}", *reply.retry_after, cause));
  }
  if (status != 200 && status != 429 &&
      (status == 413 ||
       mentions(reply.body, {"context_length_exceeded", "maximum context length", "exceed_context_size",
                             "too large to process", "input token count"}))) {
    throw Rejected("the prompt is too long for the model: " + cause);
  }
  if (status == 400 && mentions(reply.body, {"moderation_blocked", "content_policy_violation"})) {
    throw Outage("the server refuses this text: " + cause);
  }
  if (status == 401 || status == 403) {
    throw InputError(fmt::format("{}: {}. The option api_key_env names the variable that holds the key",
                                 base_url_, cause));
  }
  const bool may_pass = status == 0 || status == 200 || status == 408 || status == 409 || status == 429 ||
                        (status >= 500 && status != 501);
  if (!may_pass) {
    throw InputError(fmt::format("{}: {}. `querist doctor` shows what the server takes", base_url_, cause));
  }
}

void Endpoint::wait_for_turn(double own_delay) {
  const Clock::time_point own = Clock::now() + span_of(own_delay);
  std::unique_lock lock(mutex_);
  while (!stop_cause_ && Clock::now() < std::max(own, cool_until_)) {
    stopped_.wait_until(lock, std::max(own, cool_until_));
  }
  if (stop_cause_) {
    throw_stop();
  }
}

void Endpoint::cool_down(double seconds) {
  if (seconds >= 1) {
    warn_(fmt::format("{} is busy, and asks for a wait of {:.0f} seconds", base_url_, seconds));
  }
  const std::scoped_lock guard(mutex_);
  cool_until_ = std::max(cool_until_, Clock::now() + span_of(std::max(seconds, 0.0)));
}

void Endpoint::throw_stop() const {
  if (out_of_quota_) {
    throw Interrupted(*stop_cause_);
  }
  throw ServerDown(*stop_cause_);
}

void Endpoint::stop(const std::string& cause) {
  const std::scoped_lock guard(mutex_);
  stop_cause_ = stop_cause_.value_or(fmt::format("{}: {}", base_url_, cause));
  stopped_.notify_all();
  throw_stop();
}

}  // namespace querist::models
