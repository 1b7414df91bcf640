#include <dlfcn.h>
#include <fmt/format.h>
#include <querist/plugin.h>

#include <atomic>
#include <filesystem>
#include <memory>

#include "harness/core/hash.hpp"
#include "harness/plugin/plugins.hpp"
#include "harness/plugin/protocol.hpp"
#include "harness/plugin/slots.hpp"

namespace querist {
namespace plugins {
namespace {

class NativePlugin {
 public:
  // The loader would search the system's folders for a bare name.
  explicit NativePlugin(const std::string& path)
      : path_(path),
        library_(dlopen(std::filesystem::absolute(path).c_str(), RTLD_NOW | RTLD_LOCAL), dlclose) {
    if (!library_) {
      throw InputError(fmt::format("cannot load the plugin: {}", dlerror()));
    }
    if (const std::uint32_t abi = find<decltype(querist_plugin_abi)>("querist_plugin_abi")();
        abi != QUERIST_PLUGIN_ABI) {
      throw InputError(
          fmt::format("{} was built for version {} of the plugin interface, and this Querist has version {}; "
                      "rebuild it against this Querist's querist/plugin.h",
                      path, abi, QUERIST_PLUGIN_ABI));
    }
    handle_ = find<decltype(querist_plugin_handle)>("querist_plugin_handle");
    const std::string reply = call(std::string(kHelloMessage));
    const std::optional<Hello> hello = parse_hello(reply);
    if (!hello) {
      throw InputError(fmt::format("{}: expected a hello, but it replied {}", path, quote(reply)));
    }
    hello_ = *hello;
    slots_.add(0, hello_.concurrency);
  }

  [[nodiscard]] const Hello& hello() const { return hello_; }

  Move act(const View& view, bool padded) {
    const Slots::Claim slot(slots_);
    const std::int64_t id = ++turns_;
    const std::optional<Response> response = parse_response(call(turn_message(id, view, padded)));
    if (!response || response->id != id) {
      throw Fault(R"(the plugin gave no reply with the turn's "id")");
    }
    return response->move();
  }

 private:
  template <typename Function>
  Function* find(const char* name) const {
    void* symbol = dlsym(library_.get(), name);
    if (symbol == nullptr) {
      throw InputError(fmt::format("{} is no Querist plugin: it does not export {}", path_, name));
    }
    return reinterpret_cast<Function*>(symbol);
  }

  [[nodiscard]] std::string call(const std::string& message) const {
    std::string reply;
    const auto keep = [](void* context, const char* text, std::size_t size) {
      static_cast<std::string*>(context)->assign(text, size);
    };
    handle_(message.c_str(), message.size(), keep, &reply);
    return reply;
  }

  std::string path_;
  std::unique_ptr<void, int (*)(void*)> library_;
  decltype(querist_plugin_handle)* handle_ = nullptr;
  Hello hello_;
  Slots slots_;
  std::atomic<std::int64_t> turns_ = 0;
};

Player load(const PlayerRequest& request) {
  const auto plugin = std::make_shared<NativePlugin>(request.argument);
  return plugin_player(plugin,
                       fmt::format("{} sha256:{}; ", request.argument, sha256_of_file(request.argument)), 1,
                       request.pads_turns);
}

}  // namespace
}  // namespace plugins

PlayerEntry native_player() {
  return {.listing = {.name = "native", .about = "A shared library, run in this process"},
          .argument = "LIBRARY.so",
          .make = plugins::load};
}

}  // namespace querist
