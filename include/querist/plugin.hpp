// A Querist policy as one C++17 function:
//
//   querist::plugin::Move act(const querist::plugin::Turn& turn) { ... }
//   QUERIST_POLICY(act, "mine")
//
// Built as a shared library it serves `native:`; built as a program, `exec:`.
#pragma once

#include <querist/plugin.h>

#include <cstdint>
#include <functional>
#include <iostream>
#include <querist/plugin_json.hpp>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace querist::plugin {

struct PastTurn {
  std::string question;
  std::string answer;
};

struct Exchange {
  std::string question;
  std::string reply;
};

struct Turn {
  std::string suite;
  /// The same for every turn of an episode. Draw any randomness from it.
  std::uint32_t seed = 0;
  std::string instructions;
  std::string context;
  std::vector<PastTurn> history;
  std::string request;
  std::vector<Exchange> dialogue;
  bool may_ask = false;
  bool must_ask = false;
};

struct Move {
  bool asks = false;
  std::string text;
};

inline Move ask(std::string question) { return {true, std::move(question)}; }
inline Move answer(std::string text) { return {false, std::move(text)}; }

/// Throw it where something that the policy needs is down: the episode is then missing, and not wrong.
struct Outage : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Policy {
  std::function<Move(const Turn&)> act;
  std::string_view name;
  /// Change it with anything that the moves depend on and that the policy's SPEC does not name.
  std::string_view revision = {};  // NOLINT(readability-redundant-member-init): quiets -Wextra
  /// Above 1, a `native:` policy, or one in a Registry, is called from that many threads at once.
  int concurrency = 1;
};

namespace detail {

template <typename Pair>
void read_pairs(json::Reader& reader, std::vector<Pair>& pairs, std::string_view name,
                std::string Pair::* second) {
  reader.list([&] {
    Pair& pair = pairs.emplace_back();
    reader.object([&](const std::string& key) {
      if (key == "question" || key == name) {
        (key == name ? pair.*second : pair.question) = reader.text();
      } else {
        reader.skip();
      }
    });
  });
}

inline void read_field(json::Reader& reader, std::string_view key, Turn& turn) {
  if (key == "suite") {
    turn.suite = reader.text();
  } else if (key == "seed") {
    turn.seed = static_cast<std::uint32_t>(std::stoul(std::string(reader.literal())));
  } else if (key == "instructions") {
    turn.instructions = reader.text();
  } else if (key == "context") {
    turn.context = reader.text();
  } else if (key == "history") {
    read_pairs(reader, turn.history, "answer", &PastTurn::answer);
  } else if (key == "request") {
    turn.request = reader.text();
  } else if (key == "dialogue") {
    read_pairs(reader, turn.dialogue, "reply", &Exchange::reply);
  } else if (key == "may_ask" || key == "must_ask") {
    (key == "may_ask" ? turn.may_ask : turn.must_ask) = reader.literal() == "true";
  } else {
    reader.skip();
  }
}

}  // namespace detail

/// The reply to one message. What the policy throws becomes an error reply.
inline std::string respond(const Policy& policy, std::string_view message) {
  std::string opening = R"({"id":)";
  try {
    json::Reader reader(message);
    std::string type;
    Turn turn;
    reader.object([&](const std::string& key) {
      if (key == "type") {
        type = reader.text();
      } else if (key == "id") {
        opening += reader.literal();
      } else {
        detail::read_field(reader, key, turn);
      }
    });
    if (type == "hello") {
      return R"({"type":"hello","protocol":1,"name":)" + json::quoted(policy.name) + R"(,"revision":)" +
             json::quoted(policy.revision) + R"(,"concurrency":)" + std::to_string(policy.concurrency) + "}";
    }
    const Move move = policy.act(turn);
    return opening + (move.asks ? R"(,"ask":)" : R"(,"answer":)") + json::quoted(move.text) + "}";
  } catch (const Outage& outage) {
    return opening + R"(,"kind":"outage","error":)" + json::quoted(outage.what()) + "}";
  } catch (const std::exception& error) {
    return opening + R"(,"kind":"policy","error":)" + json::quoted(error.what()) + "}";
  } catch (...) {
    return opening + R"(,"kind":"policy","error":"the policy threw something that is no std::exception"})";
  }
}

/// Speaks the protocol on the standard streams until the input ends.
inline int serve(const Policy& policy) {
  std::ios::sync_with_stdio(false);
  for (std::string line; std::getline(std::cin, line);) {
    std::cout << respond(policy, line) << '\n' << std::flush;
  }
  return 0;
}

}  // namespace querist::plugin

/// Takes the fields of a Policy: the function, a name, and optionally a revision and a concurrency.
#define QUERIST_POLICY(...)                                                                       \
  extern "C" uint32_t querist_plugin_abi(void) { return QUERIST_PLUGIN_ABI; }                     \
  extern "C" void querist_plugin_handle(const char* message, size_t size, querist_reply_fn reply, \
                                        void* context) {                                          \
    const std::string text = querist::plugin::respond({__VA_ARGS__}, {message, size});            \
    reply(context, text.data(), text.size());                                                     \
  }                                                                                               \
  int main() { return querist::plugin::serve({__VA_ARGS__}); }
