#include "harness/plugin/env_server.hpp"

#include <fmt/format.h>

#include <limits>
#include <nlohmann/json.hpp>

#include "harness/checkpoints/provenance.hpp"
#include "harness/checkpoints/seen_tasks.hpp"
#include "harness/core/rewards.hpp"
#include "harness/episode/play.hpp"
#include "harness/io/files.hpp"
#include "harness/io/json_output.hpp"
#include "harness/models/model_pool.hpp"
#include "harness/models/policy_chat.hpp"
#include "harness/plugin/protocol.hpp"

namespace querist {

struct EnvServer::Slot {
  Slot(std::int64_t own_number, Environment start) : number(own_number), environment(std::move(start)) {}

  std::int64_t number;
  Environment environment;
  /// One episode's steps take their turns in the order in which they came.
  int accepted = 0;
  std::atomic<int> served = 0;
};

namespace {

/// A request that was not carried out, for a reason that a client may want to tell apart.
struct Refusal : std::runtime_error {
  Refusal(const char* own_kind, const std::string& message) : std::runtime_error(message), kind(own_kind) {}

  const char* kind;
};

Refusal ended(std::int64_t episode) {
  return {"ended", fmt::format("episode {} has ended; reset opens another", episode)};
}

std::string refusal_fields(std::string_view kind, std::string_view message) {
  return fmt::format(R"("error":{},"kind":"{}")", json_text(message), kind);
}

/// The work of a request whose reply is known at once.
EnvServer::Work ready(std::string fields) {
  const std::size_t bytes = fields.size();
  return {.reply = [fields = std::move(fields)] { return fields; }, .bytes = bytes};
}

std::int64_t integer_within(const Json& value, std::int64_t least, std::int64_t most) {
  if (value.integer() < least || value.integer() > most) {
    value.fail(fmt::format("expected {} to {}, found {}", least, most, value.dump()));
  }
  return value.integer();
}

/// A step says what a plugin's reply would.
plugins::Response response_in(const Json& request) {
  const auto text_of = [&](const char* key) {
    const std::optional<Json> value = request.find(key);
    return value ? std::optional(value->text()) : std::nullopt;
  };
  const std::optional<Json> kind = request.find("kind");
  std::vector<plugins::Response> moves =
      plugins::moves_in(text_of, kind && kind->is_text() ? kind->text() : "");
  if (moves.size() != 1) {
    request.fail(fmt::format("a step {}", plugins::kNeedsOneMove));
  }
  return std::move(moves.front());
}

JsonOutput rewards_of(const World& world, const Episode& episode) {
  const auto& breakdown = episode.scores.breakdown;
  const bool scored = episode.status != Status::kMissing;
  return {{"score", scored ? JsonOutput(episode.scores.values.at(world.suite.headline)) : nullptr},
          {"information_gain",
           breakdown.contains("information_gain") ? JsonOutput(breakdown.at("information_gain")) : nullptr},
          {"ambiguity_bonus", scored ? JsonOutput(ambiguity_bonus(episode)) : nullptr}};
}

std::string ending_fields(const World& world, const Episode& episode) {
  return fmt::format(
      R"("done":true,"status":"{}","scores":{},"rewards":{},"task":{},"repeat":{},"cluster":{},)"
      R"("dialogue":{},"answer":{},"reason":{})",
      kStatusNames.at(static_cast<std::size_t>(episode.status)), JsonOutput(episode.scores.values).dump(),
      rewards_of(world, episode).dump(), json_text(episode.task), episode.repeat, json_text(episode.cluster),
      plugins::dialogue_json(episode.dialogue), json_text(episode.answer),
      episode.error.empty() ? "null" : json_text(episode.error));
}

}  // namespace

EnvServer::EnvServer(const Stage& stage, std::vector<std::size_t> tasks, models::PromptFile prompt)
    : stage_(&stage), tasks_(std::move(tasks)), prompt_(std::move(prompt)) {}

EnvServer::Work EnvServer::accept(std::string line) {
  const std::size_t request_bytes = line.size();
  std::string id = "null";
  Work fields;
  try {
    const Json request =
        Json::parse({.name = fmt::format("request {}", ++requests_), .text = std::move(line)});
    if (const std::optional<Json> given = request.find("id")) {
      id = given->is_text() ? json_text(given->text()) : given->id();
    }
    fields = dispatch(request);
  } catch (const Refusal& refusal) {
    fields = ready(refusal_fields(refusal.kind, refusal.what()));
  } catch (const InputError& error) {
    fields = ready(refusal_fields("bad_request", error.what()));
  }
  auto reply = [id = std::move(id), make_fields = std::move(fields.reply)] {
    const std::string text = make_fields();
    // Only a hello has a type, and it needs no id.
    return id == "null" && text.starts_with(R"("type")") ? fmt::format("{{{}}}\n", text)
                                                         : fmt::format("{{\"id\":{},{}}}\n", id, text);
  };
  return {.reply = std::move(reply), .bytes = request_bytes + fields.bytes};
}

EnvServer::Work EnvServer::dispatch(const Json& request) {
  const std::string type = request["type"].text();
  if (type == "step") {
    return step(request);
  }
  std::string fields;
  if (type == "reset") {
    fields = reset(request);
  } else if (type == "close") {
    fields = close(request);
  } else if (type == "hello") {
    fields = hello(request);
  } else if (type == "record_training") {
    fields = record_training(request);
  } else {
    request["type"].fail(
        fmt::format("unknown type {}; choose from: hello, reset, step, close, record_training", quote(type)));
  }
  return ready(std::move(fields));
}

std::string EnvServer::hello(const Json& request) {
  if (request["protocol"].integer() != 1) {
    request["protocol"].fail("this Querist speaks protocol 1");
  }
  const std::optional<Json> messages = request.find("messages");
  chats_ = messages && messages->boolean();
  const Manifest& manifest = stage_->manifest;
  return fmt::format(
      R"("type":"hello","protocol":1,"tasks":{},"suite":{},"split":{},"headline":{},"signature":{})",
      tasks_.size(), json_text(manifest.settings.suite), json_text(manifest.settings.split),
      json_text(manifest.headline), json_text(manifest.signature));
}

std::string EnvServer::reset(const Json& request) {
  constexpr std::int64_t kLargestGroup = 65'536;
  constexpr std::int64_t kMostOpen = 4 * kLargestGroup;
  const auto task = static_cast<std::size_t>(integer_within(request["task"], 0, std::ssize(tasks_) - 1));
  const std::optional<Json> repeat = request.find("repeat");
  const std::optional<Json> size = request.find("n");
  const std::int64_t count = size ? integer_within(*size, 1, kLargestGroup) : 1;
  const World& world = stage_->world;
  const Environment start(
      world, world.suite.tasks[tasks_[task]],
      repeat ? static_cast<int>(integer_within(*repeat, 0, std::numeric_limits<int>::max())) : 0);
  // A training lasts for days, and should outlive a server's restart.
  world.models->try_again();

  const std::string view = view_json(start.view(), chats_);
  std::string fields = R"("episodes":[)";
  const std::scoped_lock guard(mutex_);
  if (std::ssize(open_) + count > kMostOpen) {
    request.fail(fmt::format("at most {} episodes may be open at once; finish or close some", kMostOpen));
  }
  for (std::int64_t at = 0; at < count; ++at, ++opened_) {
    open_[opened_] = std::make_shared<Slot>(opened_, start);
    fields += fmt::format(R"({}{{"episode":{},"view":{}}})", at == 0 ? "" : ",", opened_, view);
  }
  return fields + "]";
}

std::int64_t EnvServer::known_episode(const Json& number) const {
  if (number.integer() < 0 || number.integer() >= opened_) {
    throw Refusal("unknown_episode", fmt::format("there is no episode {}; reset opens one", number.dump()));
  }
  return number.integer();
}

EnvServer::Work EnvServer::step(const Json& request) {
  plugins::Response response = response_in(request);
  const std::int64_t episode = known_episode(request["episode"]);
  const std::scoped_lock guard(mutex_);
  const auto found = open_.find(episode);
  if (found == open_.end()) {
    throw ended(episode);
  }
  return {.reply = [this, slot = found->second, turn = found->second->accepted++,
                    response = std::move(response), chats = chats_] {
    for (int served = slot->served; served != turn; served = slot->served) {
      slot->served.wait(served);
    }
    std::string fields = carry_out(*slot, [&] { return response.move(slot->environment.view()); }, chats);
    ++slot->served;
    slot->served.notify_all();
    return fields;
  }};
}

std::string EnvServer::carry_out(Slot& slot, const std::function<Move()>& move, bool chats) {
  Environment& environment = slot.environment;
  if (environment.done()) {
    const Refusal refusal = ended(slot.number);
    return refusal_fields(refusal.kind, refusal.what());
  }
  const auto stop = [&](Stop why, const std::exception& cause) {
    last_stop_ = why;
    environment.abort(Status::kMissing, cause.what());
    forget(slot.number);
    return refusal_fields("stopped", cause.what());
  };
  try {
    advance(environment, move);
  } catch (const models::ServerDown& down) {
    environment.abort(Status::kMissing, down.what());
  } catch (const Interrupted& cause) {
    return stop(Stop::kInterrupted, cause);
  } catch (const InputError& cause) {
    return stop(Stop::kBadInput, cause);
  }
  if (!environment.done()) {
    return R"("done":false,"view":)" + view_json(environment.view(), chats);
  }
  if (environment.episode().status == Status::kMissing && !has_warned_.exchange(true)) {
    stage_->world.models->warn()("some episodes are missing, and have no rewards; the first: " +
                                 environment.episode().error);
  }
  forget(slot.number);
  return ending_fields(stage_->world, environment.episode());
}

void EnvServer::forget(std::int64_t episode) {
  const std::scoped_lock guard(mutex_);
  open_.erase(episode);
}

std::string EnvServer::close(const Json& request) {
  forget(known_episode(request["episode"]));
  return R"("closed":true)";
}

std::string EnvServer::record_training(const Json& request) const {
  const std::filesystem::path folder = request["folder"].text();
  if (std::error_code absent; !std::filesystem::is_directory(folder, absent)) {
    request["folder"].fail(fmt::format("{} is no folder; save the checkpoint first", quote(folder.string())));
  }
  checkpoints::Provenance provenance = checkpoints::provenance_in(folder);
  const Suite& suite = stage_->world.suite;
  std::set<std::string> clusters;
  for (const std::size_t position : tasks_) {
    clusters.insert(suite.tasks[position].cluster);
  }
  checkpoints::record_clusters(provenance.trained_on, suite, clusters);
  write_atomically(folder / checkpoints::kProvenanceFile, checkpoints::provenance_json(provenance));
  return fmt::format(R"("clusters":{})", provenance.trained_on.clusters[suite.name].size());
}

std::string EnvServer::view_json(const View& view, bool chats) const {
  return fmt::format("{{{}{}}}", plugins::view_fields(view),
                     chats ? R"(,"messages":)" + models::outside_messages_json(prompt_, view) : "");
}

}  // namespace querist
