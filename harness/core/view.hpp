#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

// All that a policy may see.
namespace querist {

/// What a policy must produce in the end.
enum class TaskKind : std::uint8_t {
  kAnswer,   ///< A short answer to a request that may have several readings.
  kDetails,  ///< A description that holds the details that the request left out.
  kProfile,  ///< The user's profile.
  kFacts,    ///< An answer that depends on facts which only the user knows.
};

/// An earlier turn of the conversation, given as context.
struct PastTurn {
  std::string question;
  std::string answer;

  bool operator==(const PastTurn&) const = default;
};

/// A clarifying question and the user's reply.
struct Exchange {
  std::string question;
  std::string reply;

  bool operator==(const Exchange&) const = default;
};

/// The public part of a task.
struct Prompt {
  std::string context;
  std::vector<PastTurn> history;
  std::string request;

  bool operator==(const Prompt&) const = default;
};

/// One turn. It holds no task id, label, k or budget.
struct View {
  std::string suite;
  std::uint32_t seed = 0;
  std::string instructions;
  Prompt prompt;
  std::vector<Exchange> dialogue;
  bool may_ask = false;
  bool must_ask = false;
  TaskKind kind = TaskKind::kAnswer;

  bool operator==(const View&) const = default;
};

/// A model's reply as it was written, but for its reasoning.
struct RawReply {
  std::string text;
  /// It says which move it makes, by a label, JSON, a box or a tool call. Otherwise that was inferred.
  bool has_label = false;

  bool operator==(const RawReply&) const = default;
};

/// What a plugin may tell of a move, beside making it.
struct MoveReport {
  /// The score that it expects its answer to get, from 0 to 1.
  std::optional<double> confidence;
  std::optional<double> input_tokens;
  std::optional<double> output_tokens;
  /// Anything else of its own, as the text of a JSON object; or nothing.
  std::string meta;

  bool operator==(const MoveReport&) const = default;
};

/// The tokens that a model wrote. A count is unset where any of its replies lacks it.
struct SampledTokens {
  std::optional<double> total;
  /// Those of the total that were reasoning.
  std::optional<double> reasoning;

  static SampledTokens none() { return {.total = 0, .reasoning = 0}; }

  void add(const SampledTokens& more) {
    total = total && more.total ? std::optional(*total + *more.total) : std::nullopt;
    reasoning = reasoning && more.reasoning ? std::optional(*reasoning + *more.reasoning) : std::nullopt;
  }

  bool operator==(const SampledTokens&) const = default;
};

struct Move {
  enum class Kind : std::uint8_t { kAsk, kAnswer };

  Kind kind = Kind::kAnswer;
  std::string text;

  /// Set where the move was read from a model's reply.
  std::optional<RawReply> raw;
  MoveReport report;
  /// What a model wrote to make the move. A study keeps it, and a run has it in its calls.
  SampledTokens sampled;

  static Move ask(std::string question) { return {.kind = Kind::kAsk, .text = std::move(question)}; }
  static Move answer(std::string text) { return {.kind = Kind::kAnswer, .text = std::move(text)}; }
};

/// The move of a dry run, in which every question is asked.
inline Move stand_in_move(const View& view) {
  constexpr std::size_t kLongAnswer = 1500;
  return view.may_ask ? Move::ask("Could this stand in for a question of the usual length?")
                      : Move::answer(std::string(kLongAnswer, 'x'));
}

}  // namespace querist
