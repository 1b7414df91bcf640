#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "harness/core/errors.hpp"
#include "harness/core/view.hpp"

// The messages that `exec:` and `native:` plugins exchange, one line of JSON each.
namespace querist::plugins {

constexpr std::string_view kHelloMessage = R"({"type":"hello","protocol":1})";

std::string dialogue_json(const std::vector<Exchange>& dialogue);

/// Without braces around them.
std::string view_fields(const View& view);

/// `extra` is further fields, each followed by a comma.
std::string turn_message(std::int64_t id, const View& view, std::string_view extra = "");

/// A field that no version defines, which a plugin must ignore.
constexpr std::string_view kUnknownField = R"("from_a_later_version":{"list":[1,null,"x"]},)";

struct Hello {
  std::string name;
  std::string revision;
  int concurrency = 1;
  /// It wants each turn as the chat that `llm:` would send.
  bool messages = false;

  /// For a run's manifest.
  [[nodiscard]] std::string identity() const;
};

/// None for a line that is no hello at all. One that cannot be honoured throws an InputError.
std::optional<Hello> parse_hello(std::string_view line);

struct Response {
  enum class Kind : std::uint8_t { kAsk, kAnswer, kText, kPolicyError, kOutage };

  std::int64_t id = 0;
  Kind kind = Kind::kAnswer;
  std::string text;

  /// Takes the "kind" that came with an "error": "outage", "truncated", or any other for a plain failure.
  void set_error_kind(std::string_view name);

  /// Throws the PolicyError or Outage that the plugin reported.
  [[nodiscard]] Move move(const View& view) const;
};

/// The plugin broke the protocol, crashed or hung.
struct Fault : PolicyError {
  explicit Fault(const std::string& cause, std::string output = "")
      : PolicyError(cause), last_output(std::move(output)) {}

  /// The end of its error output. It varies from run to run, so it stays out of the episode.
  std::string last_output;
};

/// None for a stray line, which is not meant as a reply. A malformed reply throws a Fault.
std::optional<Response> parse_response(std::string_view line);

}  // namespace querist::plugins
