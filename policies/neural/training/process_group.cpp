#include "policies/neural/training/process_group.hpp"

#include <ATen/ATen.h>
#include <fcntl.h>

#include <iostream>
#include <torch/csrc/distributed/c10d/FileStore.hpp>
#include <torch/csrc/distributed/c10d/ProcessGroupGloo.hpp>

#include "harness/io/files.hpp"
#include "policies/neural/kernels/device.hpp"
#include "policies/neural/kernels/ops/arguments.hpp"

namespace querist::neural {
namespace {

using Gloo = c10d::ProcessGroupGloo;

void finish(const c10::intrusive_ptr<c10d::Work>& work) {
  try {
    work->wait();
  } catch (const std::runtime_error& error) {
    // Gloo's message starts with a place in its own source, in brackets.
    const std::string cause = error.what();
    throw LostProcess("another process of this training has ended:" + cause.substr(cause.find(']') + 1));
  }
}

/// Every process's tensor must have the same size.
std::vector<at::Tensor> gather_tensors(Gloo& group, const at::Tensor& own) {
  std::vector<std::vector<at::Tensor>> all(1);
  std::generate_n(std::back_inserter(all.front()), group.getSize(), [&] { return at::empty_like(own); });
  std::vector sent{own};
  finish(group.allgather(all, sent));
  return all.front();
}

std::vector<std::string> gather_texts(Gloo& group, std::string own) {
  const at::Tensor sizes = at::cat(gather_tensors(group, at::tensor({std::int64_t{std::ssize(own)}})));
  own.resize(1 + static_cast<std::size_t>(sizes.max().item<std::int64_t>()));
  std::vector<std::string> texts;
  for (const auto* size = sizes.const_data_ptr<std::int64_t>();
       const at::Tensor& bytes :
       gather_tensors(group, copy_to_device_of(sizes, std::as_bytes(std::span(own))))) {
    texts.emplace_back(static_cast<const char*>(bytes.data_ptr()), static_cast<std::size_t>(*size++));
  }
  return texts;
}

c10::intrusive_ptr<Gloo> open_group(const ProcessPlace& place, const std::filesystem::path& meeting) {
  // A process may wait long for the others' rollouts. A lost one shows at once, as a closed connection.
  constexpr std::chrono::hours kLongestStep{24};
  constexpr std::chrono::minutes kLongestStart{15};
  // This says why a folder cannot be written, and libtorch's own error does not.
  const File created(meeting, O_WRONLY | O_CREAT);
  const auto store = c10::make_intrusive<c10d::FileStore>(meeting, static_cast<int>(place.size));
  std::vector<std::string> ranks;
  std::generate_n(std::back_inserter(ranks), place.size, [&] { return std::to_string(ranks.size()); });
  // Gloo announces its connections on standard output, which is for results alone.
  const std::unique_ptr<std::ostream, decltype([](std::ostream* stream) { stream->clear(); })> muted(
      &std::cout);
  muted->setstate(std::ios::failbit);
  try {
    store->set(ranks[place.rank], std::vector<std::uint8_t>{1});
    store->wait(ranks, kLongestStart);
    const auto options = place.spans_machines ? Gloo::Options::create_default(kLongestStep)
                                              : Gloo::Options::create(kLongestStep);
    if (!place.spans_machines) {
      options->devices.push_back(Gloo::createDeviceForHostname("127.0.0.1"));
      setenv("NCCL_SOCKET_IFNAME", "lo", 0);
    }
    return c10::make_intrusive<Gloo>(store, static_cast<int>(place.rank), static_cast<int>(place.size),
                                     options);
  } catch (const std::exception& error) {
    const std::string_view cause = error.what();
    throw Interrupted("the processes did not all connect; each must see " + meeting.parent_path().string() +
                      ", and reach the others: " + std::string(cause.substr(0, cause.find('\n'))));
  }
}

}  // namespace

Team connect_team(const ProcessPlace& place, const std::filesystem::path& folder) {
  if (place.size == 1) {
    return {};
  }
  const std::filesystem::path meeting = make_folder(folder) / (std::string(kMeetingPrefix) + place.attempt);
  const c10::intrusive_ptr<Gloo> group = open_group(place, meeting);
  Team team{.rank = place.rank,
            .size = place.size,
            .gather = [group](const std::string& own) { return gather_texts(*group, own); },
            .sum =
                [group](const at::Tensor& tensor) {
                  std::vector tensors{tensor};
                  finish(group->allreduce(tensors));
                }};
  team.meet();
  if (team.is_leader()) {
    std::filesystem::remove(meeting);
  }
  return team;
}

Team reaching_device_of(const at::Tensor& beside, Team team) {
  if (team.size > 1 && beside.is_cuda()) {
    team.sum = [on_host = team.sum, on_gpus = connect_gpus(beside, team)](const at::Tensor& tensor) {
      (tensor.is_cpu() ? on_host : on_gpus)(tensor);
    };
  }
  return team;
}

}  // namespace querist::neural
