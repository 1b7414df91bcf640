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
  /// The positions of the intent's details that the reply gives.
  std::vector<std::size_t> details;
  /// The reason for the reply, which `show --why` prints. No policy sees it, and it may be empty.
  std::string why;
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

/// Whether an output delivers one detail.
struct Judgment {
  bool delivered = false;
  /// The reason, which `show --why` prints. It may be empty.
  std::string why;
};

/// Gives a judgment for each detail.
using Judge = std::function<std::vector<Judgment>(const std::vector<Detail>&, std::string_view output)>;

template <typename Part>
struct SimulatorEntry {
  Listing listing;
  /// Goes into the environment signature. Changes whenever the part's behaviour does.
  std::string revision;
  std::function<Part(const Setup&)> make;
  /// It needs the terminal, and so one episode at a time.
  bool interactive = false;
  /// It gives reasons, and the same input always gives the same result, so a stored episode can be explained.
  bool explains = false;
  /// Downloads the files that the part needs, unless they are on disk. It may be unset.
  std::function<void()> fetch;
};

/// The hidden details that the replies gave, each once, in the order in which they came.
std::vector<std::size_t> elicited(const Intent& intent, const Addressed& addressed);

/// The first exchange, counted from 0, whose reply gave the detail at this position.
std::optional<std::size_t> turn_of(const Addressed& addressed, std::size_t position);

/// Whether the detail at this position is hidden, and not among those `told`.
bool is_untold(const Intent& intent, std::size_t position, const std::vector<std::size_t>& told);

std::size_t hidden_count(const Intent& intent);

std::vector<Detail> hidden_details(const Intent& intent);

/// The judge's verdicts on a text of any length, which it reads in overlapping pieces.
std::vector<bool> stated_in(const Judge& judge, const std::vector<Detail>& details, std::string_view text);

/// Whether a stored episode names only intents and details that the task has.
bool fits(const Episode& episode, const Task& task);

}  // namespace querist
