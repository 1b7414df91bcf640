#include "harness/plugin/seat.hpp"

#include <atomic>
#include <memory>

#include "harness/models/policy_chat.hpp"

namespace querist::plugins {

Player seat(Plugin plugin, const PlayerRequest& request) {
  const models::PromptFile prompt("policy", request.setup.options.text("prompt"));
  const bool chats = plugin.hello.messages;
  const auto act = [exchange = std::move(plugin.exchange), prompt, chats, padded = request.pads_turns,
                    turns = std::make_shared<std::atomic<std::int64_t>>()](const Environment& environment) {
    const View& view = environment.view();
    std::string extra(padded ? kUnknownField : "");
    if (chats) {
      extra += "\"messages\":" + models::messages_json(models::policy_messages(prompt, view)) + ",";
    }
    const std::int64_t id = ++*turns;
    return exchange(id, turn_message(id, view, extra)).move(view);
  };
  return {.act = act,
          .identity = plugin.files + plugin.hello.identity() + (chats ? " prompt " + prompt.checksum() : ""),
          .plugin_slots = plugin.workers * plugin.hello.concurrency};
}

OptionSpec prompt_option() {
  return {.name = "prompt",
          .type = OptionSpec::Type::kText,
          .about = "For a plugin that asks for messages: as for llm",
          .operational = true};
}

}  // namespace querist::plugins
