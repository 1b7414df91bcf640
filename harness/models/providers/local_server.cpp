#include "harness/models/providers/local_server.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "harness/core/hash.hpp"
#include "harness/io/json_output.hpp"
#include "harness/models/provider.hpp"

namespace querist::models {

std::filesystem::path neural_program() {
  std::filesystem::path program =
      std::filesystem::read_symlink("/proc/self/exe").replace_filename("querist-neural");
  if (Dl_info holder{}; dladdr(reinterpret_cast<const void*>(&neural_program), &holder) != 0 &&
                        std::filesystem::path(holder.dli_fname).filename() == "libquerist.so") {
    program = std::filesystem::canonical(holder.dli_fname).parent_path().parent_path() / "bin/querist-neural";
  }
  if (!std::filesystem::exists(program)) {
    throw InputError(
        fmt::format("checkpoints and training need {}, which is built only where libtorch "
                    "is found; run `make`, or install again without QUERIST_NEURAL=OFF",
                    program.string()));
  }
  return program;
}

// A long reply on a small processor may take any time, and a child that dies is noticed at once.
LocalServer::LocalServer(std::string model, std::string identity, std::string device, bool prefers_bf16,
                         Warn warn)
    : model_(std::move(model)),
      identity_(std::move(identity)),
      device_(std::move(device)),
      prefers_bf16_(prefers_bf16),
      launch_{.start_timeout = 600,
              .turn_timeout = 1e7,
              .log = [](std::string_view) {},
              .warn = std::move(warn)} {}

void LocalServer::start() {
  const std::scoped_lock guard(mutex_);
  if (!session_) {
    launch_.command = fmt::format("exec {} serve", shell_quoted(neural_program()));
    session_.emplace(launch_).await_hello();
  }
  if (!is_loaded_) {
    const std::string warning = exchange("/load", compact({{"model", model_},
                                                           {"identity", identity_},
                                                           {"device", device_},
                                                           {"bf16", prefers_bf16_},
                                                           {"chats", chats_}}));
    if (!warning.empty()) {
      launch_.warn(warning);
    }
    is_loaded_ = true;
  }
}

std::string LocalServer::post(const std::string& route, const std::string& body) {
  start();
  if (route != "/chat/completions") {
    return exchange(route, body);
  }
  const std::string key = Digest().add(body).hex();
  if (std::optional<std::string> known = replies_.find(key)) {
    return *std::move(known);
  }
  std::string reply = exchange(route, body);
  replies_.remember(key, reply);
  return reply;
}

std::string LocalServer::exchange(const std::string& route, const std::string& body) {
  using Kind = plugins::Response::Kind;
  const std::int64_t id = ++sent_;
  plugins::Response response;
  try {
    response =
        session_->exchange(id, compact({{"id", id}, {"route", route}, {"body", JsonOutput::parse(body)}}));
  } catch (const plugins::Fault& fault) {
    const std::string cause = fault.what();
    throw Interrupted(
        fmt::format("the process that runs {} {}; it may have run out of memory{}", quote(model_),
                    cause.substr(cause.starts_with("the plugin ") ? 11 : 0),
                    fault.last_output.empty() ? "" : ". Its last error output:\n" + fault.last_output));
  }
  if (response.kind == Kind::kPolicyError) {
    throw Rejected(response.text);
  }
  if (response.kind == Kind::kOutage) {
    throw InputError(response.text);
  }
  return response.text;
}

}  // namespace querist::models
