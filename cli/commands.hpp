#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "cli/experiment.hpp"
#include "harness/store/reuse.hpp"

// A command takes its parsed arguments, prints its results, and returns the exit status.
namespace querist {

enum class Exit : std::uint8_t {
  kDone = 0,
  kFailedCheck = 1,
  kBadInput = 2,
  kInconclusive = 3,
  kIncomplete = 4,
  kOurFault = 5
};

struct GridArguments {
  std::string experiment;
  Axes axes;
  std::vector<std::string> options;
  std::vector<std::string> tags;
  std::string out;
  int threads = 0;
  int concurrency = 0;
  Reuse reuse;
  std::optional<double> max_cost;
  bool retry_failed = false;
  bool dry_run = false;
  bool json = false;
};

struct RunArguments : GridArguments {
  std::string shard;
  std::string replay;
};

struct SubmitArguments : GridArguments {
  std::size_t shards = 0;
  std::vector<std::string> slurm;
  bool wait = false;
};

struct MergeArguments {
  std::vector<std::string> shards;
  std::string out;
  int threads = 0;
  bool json = false;
};

struct ScoreArguments {
  std::string file;
  std::string encoding;
  std::vector<std::string> metrics;
  std::vector<std::string> tokenizers;
  std::string smoothing = "exp";
  std::optional<double> smoothing_value;
  std::string normalizer = "squad";
  bool lowercase = false;
  bool stem = false;
  bool per_item = false;
  int threads = 0;
  bool json = false;
};

/// Changes to how a stored run is scored.
struct Rescoring {
  /// SPECs, by role.
  std::map<std::string, std::string> parts;
  std::string data;
  std::vector<std::string> options;
};

struct RescoreArguments {
  std::vector<std::string> runs;
  Rescoring changes;
  std::string out;
  bool resume = false;
  std::optional<double> max_cost;
  int threads = 0;
  bool json = false;
};

struct AuditArguments {
  std::string run;
  Rescoring changes;
  std::string prompt;
  std::string out;
  bool replies = false;
  bool resume = false;
  std::optional<double> max_cost;
  int threads = 0;
  bool json = false;
};

struct SynthArguments {
  std::string model;
  Axes axes;
  std::vector<std::string> options;
  std::string out;
  bool resume = false;
  std::optional<double> max_cost;
  int concurrency = 0;
  bool json = false;
};

struct ExportArguments {
  std::vector<std::string> runs;
  std::string out;
  bool summary = false;
  bool text = false;
  /// With a suite, its tasks are written instead.
  Axes task_axes;
  std::vector<std::string> options;
};

struct PairArguments {
  std::string base;
  std::string candidate;
  std::vector<std::string> metrics;
  std::vector<std::string> margins;
  std::string over;
  bool on_common = false;
  int threads = 0;
  bool json = false;
};

struct CompareArguments : PairArguments {
  std::string inconclusive = "fail";
  std::string junit;
  std::string markdown;
};

struct PowerArguments : PairArguments {
  double power = 0.8;
};

struct SelectArguments {
  std::vector<std::string> runs;
  std::string metric;
  std::string by;
  std::string over;
  bool on_common = false;
  bool json = false;
};

struct RegressArguments {
  std::vector<std::string> sources;
  std::string encoding;
  std::string formula;
  std::vector<std::string> clusters;
  std::string vcov;
  std::string count_effects = "nested";
  bool bootstrap = false;
  std::vector<std::string> filters;
  std::vector<std::string> references;
  std::vector<std::string> contrasts;
  std::string format = "text";
  int digits = 4;
  std::string out;
  int threads = 0;
  bool json = false;
};

struct BoardArguments {
  std::vector<std::string> runs;
  std::vector<std::string> columns;
  std::vector<std::string> rows;
  /// Old and new names, in turn.
  std::vector<std::string> renames;
  std::vector<std::string> beside;
  std::vector<std::string> reported;
  std::string encoding;
  std::string group_by;
  std::string seed_tag;
  std::optional<int> digits;
  bool percent = false;
  std::string board;
  std::string title = "Querist";
  std::string out;
};

struct LeaderboardArguments : BoardArguments {
  std::string format = "markdown";
  std::string pin;
  bool json = false;
};

struct ReportArguments : BoardArguments {
  std::string data;
  std::string svg;
  bool no_transcripts = false;
};

struct ShowArguments {
  std::string run;
  std::string task;
  std::optional<int> repeat;
  std::string data;
  bool context = false;
  bool why = false;
  bool json = false;
};

struct VerifyArguments {
  std::vector<std::string> runs;
  Rescoring changes;
  std::string board;
  bool json = false;
};

struct NewPolicyArguments {
  std::string name;
  std::string language = "python";
};

struct CheckPolicyArguments {
  std::string spec;
  std::vector<std::string> suites;
  std::vector<std::string> options;
  bool json = false;
};

struct DoctorArguments {
  std::string model;
  std::vector<std::string> options;
  bool json = false;
};

struct PromptArguments {
  std::string role;
};

struct ListArguments {
  std::string kind;
  bool json = false;
};

struct DataArguments {
  std::vector<std::string> suites;
  std::string folder;
  std::string mirror;
  bool json = false;
};

struct TrainArguments {
  std::string recipe;
  std::string model;
  Axes axes;
  std::vector<std::string> options;
  std::string out;
  int threads = 0;
  int concurrency = 16;
  std::optional<double> max_cost;
  bool json = false;
};

struct EnvArguments {
  Axes axes;
  std::vector<std::string> options;
  int concurrency = kUsualConcurrency;
  std::optional<double> max_cost;
};

Exit run_command(const RunArguments& arguments);
Exit submit_command(const SubmitArguments& arguments);
Exit merge_command(const MergeArguments& arguments);
Exit score_command(const ScoreArguments& arguments);
Exit rescore_command(const RescoreArguments& arguments);
Exit audit_command(const AuditArguments& arguments);
Exit synth_command(const SynthArguments& arguments);
Exit train_command(const TrainArguments& arguments);
Exit env_command(const EnvArguments& arguments);
Exit export_command(const ExportArguments& arguments);
Exit compare_command(const CompareArguments& arguments);
Exit power_command(const PowerArguments& arguments);
Exit select_command(const SelectArguments& arguments);
Exit regress_command(const RegressArguments& arguments);
Exit leaderboard_command(const LeaderboardArguments& arguments);
Exit report_command(const ReportArguments& arguments);
Exit show_command(const ShowArguments& arguments);
Exit verify_runs_command(const VerifyArguments& arguments);
Exit new_policy_command(const NewPolicyArguments& arguments);
Exit check_policy_command(const CheckPolicyArguments& arguments);
Exit doctor_command(const DoctorArguments& arguments);
Exit prompt_command(const PromptArguments& arguments);
Exit list_command(const ListArguments& arguments);
Exit fetch_command(const DataArguments& arguments);
Exit verify_command(const DataArguments& arguments);
Exit path_command(const DataArguments& arguments);

}  // namespace querist
