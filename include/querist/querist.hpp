// Querist as a library. Link querist::querist, and compile as C++20:
//
//   querist::Registry registry;
//   registry.add_policy({[](const auto& turn) { return querist::plugin::answer(turn.request); }, "echo"});
//   const querist::RunOptions options{.suite = "docci", .split = "sample", .policy = "echo", .out = "echo"};
//   const double score = querist::run(registry, options).score();
//
// Each function does what the command of its name does, and stores the same files. The options are that
// command's flags, and one that is left empty takes the flag's default. errors.hpp has what they throw.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <querist/errors.hpp>
#include <querist/plugin.hpp>
#include <string>
#include <vector>

#pragma GCC visibility push(default)
// NOLINTBEGIN(readability-redundant-member-init): without "{}", -Wextra warns of each option that is left
// out.
namespace querist {

/// The suites, policies, users and judges that a run may name: the built-in ones, and the policies that you
/// add. It also holds the default user's models, so keep one for many runs.
class Registry {
 public:
  Registry();
  Registry(const Registry&) = delete;
  Registry(Registry&& other) noexcept;
  Registry& operator=(const Registry&) = delete;
  Registry& operator=(Registry&& other) noexcept;
  ~Registry();

  /// Adds a copy of a function as a policy. A run selects it by its name, and stores it as `function:NAME`.
  /// It is called on other threads than yours, on as many at once as its `concurrency`. A name that is taken
  /// throws.
  void add_policy(const plugin::Policy& policy);

  [[nodiscard]] std::vector<std::string> suites() const;
  /// The policies that need no argument after their name.
  [[nodiscard]] std::vector<std::string> policies() const;

  /// The library's own; its type is not public.
  struct State;
  [[nodiscard]] const State& state() const { return *state_; }

 private:
  std::unique_ptr<State> state_;
};

/// Hears from the library while it works. It is called from any thread, but from one at a time.
struct Listener {
  /// Also hears when stored work is reused. Without it, all that goes to standard error.
  std::function<void(const std::string& warning)> on_warning{};
  /// Counts the episodes that are left to play. What it throws stops the run, which can be resumed, and
  /// reaches your call.
  std::function<void(std::size_t done, std::size_t total)> on_progress{};
};

struct RunOptions {
  std::string suite{};
  std::string split{};
  /// The name of a policy in the registry, or any SPEC, such as "llm:qwen@http://127.0.0.1:8000/v1".
  std::string policy{};
  std::filesystem::path out{};
  std::filesystem::path data{};
  std::string user{};
  std::string judge{};
  std::string patience{};
  std::string ask{};
  std::optional<int> max_questions{};
  std::optional<int> limit{};
  std::optional<int> repeats{};
  std::optional<std::uint64_t> seed{};
  std::string name{};
  /// The settings that have no field here, by their flags' names, as in {"reference", "llm:MODEL"}.
  std::map<std::string, std::string> flags{};
  /// What --set takes, as in {"suite.share", "test"}.
  std::map<std::string, std::string> options{};
  std::map<std::string, std::string> tags{};
  int threads = 0;
  int concurrency = 0;
  bool resume = false;
  bool overwrite = false;
  bool retry_failed = false;
  std::optional<double> max_cost{};
  Listener listener{};
};

/// A 95% interval.
struct ConfidenceInterval {
  double low = 0;
  double high = 0;
};

struct MetricValue {
  double value = 0;
  /// The clustered error and its interval. A run with one cluster has neither.
  std::optional<double> se{};
  std::optional<ConfidenceInterval> ci{};
  /// The episodes that have the metric.
  std::size_t n = 0;
};

/// A finished run, which misses no episode.
struct RunReport {
  std::filesystem::path folder{};
  /// The name of the suite's main metric.
  std::string headline{};
  std::map<std::string, MetricValue> metrics{};
  std::size_t episodes = 0;
  /// The episodes in which the policy failed, each of which scores 0.
  std::size_t policy_errors = 0;

  [[nodiscard]] double score() const { return metrics.at(headline).value; }
};

/// Plays one policy on one suite. Throws an Outage if episodes are missing; the same call with `resume` plays
/// them again.
RunReport run(const Registry& registry, const RunOptions& options);

/// Plays every run of an experiment file, in which an added policy is `function:NAME`. The options override
/// it.
std::vector<RunReport> run_experiment(const Registry& registry, const std::filesystem::path& file,
                                      const RunOptions& options = {});

struct RescoreOptions {
  /// It is needed if any setting changes.
  std::filesystem::path out{};
  std::string judge{};
  /// The other roles that only score, as in {"reference", "llm:MODEL"}.
  std::map<std::string, std::string> roles{};
  std::filesystem::path data{};
  std::map<std::string, std::string> options{};
  int threads = 0;
  bool resume = false;
  std::optional<double> max_cost{};
  Listener listener{};
};

/// Scores the dialogues of a run, or of a folder of runs, again.
std::vector<RunReport> rescore(const Registry& registry, const std::filesystem::path& runs,
                               const RescoreOptions& options = {});

struct VerifyOptions {
  std::filesystem::path data{};
  std::filesystem::path board{};
  std::map<std::string, std::string> options{};
  Listener listener{};
};

struct VerifyReport {
  std::filesystem::path folder{};
  /// Each way in which the stored files are not what they should be.
  std::vector<std::string> faults{};
  /// What was taken on trust, such as the moves of a function.
  std::vector<std::string> trusted{};
  std::size_t missing = 0;

  [[nodiscard]] bool is_consistent() const { return faults.empty() && missing == 0; }
};

/// Recomputes a run, or each of a folder of runs, from its transcripts and its data.
std::vector<VerifyReport> verify(const Registry& registry, const std::filesystem::path& runs,
                                 const VerifyOptions& options = {});

struct CompareOptions {
  /// With none, it takes each suite's headline.
  std::vector<std::string> metrics{};
  /// The loss that may pass, in any metric that `margins` does not name.
  std::optional<double> margin{};
  std::map<std::string, double> margins{};
  std::string over{};
  bool on_common = false;
  int threads = 0;
};

/// One metric in one environment.
struct MetricChange {
  std::string suite{};
  std::string condition{};
  std::string metric{};
  /// The tasks that have the metric on both sides. Without any, the two scores are unset.
  std::size_t n = 0;
  std::optional<double> base{};
  std::optional<double> candidate{};
  /// The interval of the candidate's score minus the base's, and the p-value after Holm's adjustment. They
  /// are unset where the tasks cannot show an error.
  std::optional<ConfidenceInterval> ci{};
  std::optional<double> p_adjusted{};
  double margin = 0;
  std::string verdict{};
};

struct CompareReport {
  /// "pass", "inconclusive", "incomplete" or "regression".
  std::string verdict{};
  std::vector<MetricChange> comparisons{};
  /// What a reader must know before trusting the verdict.
  std::vector<std::string> warnings{};
};

/// Asks whether a candidate is worse than its base. Each is a run, or a folder of runs.
CompareReport compare(const Registry& registry, const std::filesystem::path& base,
                      const std::filesystem::path& candidate, const CompareOptions& options = {});

}  // namespace querist
// NOLINTEND(readability-redundant-member-init)
#pragma GCC visibility pop
