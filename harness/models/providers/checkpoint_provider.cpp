#include <fmt/format.h>

#include "harness/checkpoints/checkpoint.hpp"
#include "harness/models/model_options.hpp"
#include "harness/models/providers/local_server.hpp"
#include "harness/models/providers/providers.hpp"

namespace querist::models {

std::optional<Provider> checkpoint_provider(const ProviderRequest& request) {
  if (!checkpoints::is_local(request.model)) {
    return std::nullopt;
  }
  check_checkpoint_options(request.role, request.options);
  std::string revision = request.options.text("revision");
  if (revision.empty()) {
    revision = checkpoints::locate(request.model, request.warn).identity;
  } else if (!revision.starts_with("sha256:")) {
    throw InputError(
        fmt::format("a checkpoint's revision is its content; leave out {}.revision", request.role));
  }
  const std::string& device = request.options.text("device");
  const bool is_bf16 = is_in_bf16(request.options);
  const auto server =
      request.checkpoints.get<LocalServer>(fmt::format("{} {} {}", revision, device, is_bf16), request.model,
                                           revision, device, is_bf16, request.warn);
  if (request.options.values().contains("max_tokens")) {
    server->expect_chats();
  }
  return Provider{.name = "checkpoint",
                  .revision = revision,
                  .is_checkpoint = true,
                  .post = [server](const std::string& route, const std::string& body,
                                   const IsWhole&) { return server->post(route, body); },
                  .start = [server] { server->start(); }};
}

}  // namespace querist::models
