#pragma once

#include <filesystem>

#include "harness/core/errors.hpp"
#include "policies/neural/model/team.hpp"

namespace querist::neural {

/// The start of the name of the file in which processes find each other. It is removed once they have.
constexpr std::string_view kMeetingPrefix = ".meeting-";

/// One process's place among those of a training.
struct ProcessPlace {
  std::size_t rank = 0;
  std::size_t size = 1;
  /// Its number among the processes of its own machine, which chooses its GPU.
  std::size_t local_rank = 0;
  /// Slurm started the processes. Otherwise `querist train` did, and watches them.
  bool is_under_slurm = false;
  /// If false, the processes listen on the loopback address alone.
  bool spans_machines = false;
  /// A name that these processes share, and no earlier attempt had.
  std::string attempt;
};

/// Thrown by a team's functions when another of its processes has ended.
struct LostProcess : Interrupted {
  using Interrupted::Interrupted;
};

/// Connects the processes through Gloo. They find each other in a file in `folder`, which all must see.
Team connect_team(const ProcessPlace& place, const std::filesystem::path& folder);

/// Returns the team with a `sum` that also takes tensors on the device of `beside`, through NCCL on a GPU.
Team reaching_device_of(const at::Tensor& beside, Team team);

}  // namespace querist::neural
