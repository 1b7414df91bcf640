#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "harness/core/catalog.hpp"
#include "harness/core/episode.hpp"
#include "harness/core/intent.hpp"
#include "harness/core/random.hpp"
#include "harness/core/task.hpp"

// The parts that stand in for people. All are called from many threads at once, and may throw Outage.
namespace querist {

/// The dialogue so far, from the user's side.
struct Conversation {
  const Prompt& prompt;
  const Intent& intent;
  const std::vector<Exchange>& dialogue;
  const Addressed& addressed;
  /// The episode's own, for a user that samples.
  std::uint32_t seed = 0;
};

struct Reply {
  std::string text;
  /// The position of the intent's detail that the reply gives.
  std::optional<std::size_t> detail;
  /// The user answers no more, and this question is not recorded.
  bool walks_away = false;
};

using User = std::function<Reply(const Conversation&, std::string_view question)>;

/// When a user stops answering, whatever words it answers in.
struct Patience {
  /// The questions answered under a cap of at least 1, where that is fixed ahead.
  std::function<std::optional<int>(int cap, const EpisodeKey&)> budget;
  /// Asked after each reply.
  std::function<bool(const Conversation&)> has_had_enough;
};

/// A judge reads no further into an output.
constexpr std::size_t kJudgedWords = 250;

/// For each detail, whether the output delivers it.
using Judge = std::function<std::vector<bool>(const std::vector<Detail>&, std::string_view output)>;

template <typename Part>
struct SimulatorEntry {
  Listing listing;
  /// Goes into the environment signature. Changes whenever the part's behaviour does.
  std::string revision;
  std::function<Part(const Setup&)> make;
  /// It needs the terminal, and so one episode at a time.
  bool interactive = false;
};

/// The hidden details that the replies gave, each once, in the order in which they came.
std::vector<std::size_t> elicited(const Intent& intent, const Addressed& addressed);

/// Whether the detail at this position is hidden, and not among those `told`.
bool is_untold(const Intent& intent, std::size_t position, const std::vector<std::size_t>& told);

std::size_t hidden_count(const Intent& intent);

std::vector<Detail> hidden_details(const Intent& intent);

/// The judge's verdicts on a text of any length, which it reads in overlapping pieces.
std::vector<bool> stated_in(const Judge& judge, const std::vector<Detail>& details, std::string_view text);

/// Whether a stored episode names only intents and details that the task has.
bool fits(const Episode& episode, const Task& task);

}  // namespace querist
