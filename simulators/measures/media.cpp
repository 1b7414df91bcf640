#include "simulators/measures/media.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "harness/core/hash.hpp"
#include "harness/io/json.hpp"
#include "harness/models/model.hpp"
#include "harness/models/model_options.hpp"
#include "harness/plugin/helper.hpp"
#include "harness/plugin/seat.hpp"
#include "metrics/text/unicode.hpp"
#include "simulators/measures/photos.hpp"

namespace querist {
namespace {

namespace fs = std::filesystem;

Embedding numbers_in(const Json& list) {
  Embedding numbers;
  std::ranges::transform(list.items(), std::back_inserter(numbers), &Json::number);
  return numbers;
}

/// An image, or a vector that has a direction. Anything else is not worth keeping.
bool is_sound(const Json& value) {
  if (!value.is_list()) {
    return value.is_text() && !value.text().empty();
  }
  const std::vector<Json> items = value.items();
  return std::ranges::all_of(items, &Json::is_number) &&
         std::ranges::any_of(items, [](const Json& item) { return item.number() != 0; });
}

/// The field of a reply's first item, as both of OpenAI's routes give it.
std::optional<Json> payload(const std::string& body, const std::string& field) {
  try {
    const std::vector<Json> items = Json::parse({.name = "the server's reply", .text = body})["data"].items();
    return items.empty() ? std::nullopt : items.front().find(field);
  } catch (const InputError&) {
    return std::nullopt;
  }
}

/// Makes the call, and returns that field of its reply; in a dry run, nothing.
std::optional<Json> fetch_payload(models::Model& model, models::Call call, const JsonOutput& request,
                                  const std::string& field) {
  call.cache_policy = [&](const std::string& body) {
    if (!Json::try_parse(body)) {
      return models::CachePolicy::kBroken;
    }
    const std::optional<Json> value = payload(body, field);
    return value && is_sound(*value) ? models::CachePolicy::kEveryRun : models::CachePolicy::kUnusable;
  };
  const std::optional<std::string> body = model.call(call, request);
  if (body && !payload(*body, field)) {
    throw InputError(
        fmt::format("the server's reply to {} has no data[0].{}: {}", call.route, field, quote(*body)));
  }
  return body ? payload(*body, field) : std::nullopt;
}

Embedder with_photos(Embedder embedder, const Setup& setup) {
  const fs::path folder = setup.options.text("images");
  if (folder.empty()) {
    return embedder;
  }
  const Photos photos("embedder.images", folder);
  // DOCCI's images fill 7 GB, so their sizes stand in for their contents.
  for (const auto& [name, path] : photos.by_name()) {
    setup.identify(fmt::format("{} {}", name, fs::file_size(path)));
  }
  embedder.photo = [photos](const std::string& cluster) { return base64(read_bytes(photos.of(cluster))); };
  return embedder;
}

Embedder served_embedder(const Setup& setup) {
  const auto model = std::make_shared<models::Model>("embedder", setup.argument, setup.options, setup.models);
  setup.identify(model->identity());
  const auto embed = [model](const JsonOutput& request, const std::string& input) {
    const std::optional<Json> list =
        fetch_payload(*model, {.route = "/embeddings", .input = input}, request, "embedding");
    return list ? numbers_in(*list) : Embedding{1};
  };
  return with_photos(
      {.of_text =
           [embed, model](const std::string& text) {
             return embed({{"input", Strings{model->as_plain_text(text)}}}, text);
           },
       // OpenAI's route takes no images. This is vLLM's form of it.
       .of_image =
           [embed](const std::string& image) {
             const std::string url =
                 fmt::format("data:image/{};base64,{}", image.starts_with("/9j/") ? "jpeg" : "png", image);
             const JsonOutput part{{"type", "image_url"}, {"image_url", {{"url", url}}}};
             const JsonOutput message{{"role", "user"}, {"content", JsonOutput::array({part})}};
             return embed({{"messages", JsonOutput::array({message})}}, "");
           }},
      setup);
}

Embedder child_embedder(const Setup& setup) {
  const auto helper = std::make_shared<plugins::Helper>("embedder", setup);
  const auto embed = [helper](const char* form, const std::string& input) {
    const std::optional<Json> list =
        helper->ask({{form, input}}, {"embedding", "a list of numbers, not all 0"}, is_sound);
    return list ? numbers_in(*list) : Embedding{1};
  };
  return with_photos({.of_text = std::bind_front(embed, "text"), .of_image = std::bind_front(embed, "image")},
                     setup);
}

Renderer served_renderer(const Setup& setup) {
  const auto model = std::make_shared<models::Model>("renderer", setup.argument, setup.options, setup.models);
  setup.identify(model->identity());
  return [model, size = setup.options.text("size")](const std::string& text) {
    JsonOutput request{{"prompt", model->as_plain_text(text)}, {"n", 1}, {"size", size}};
    // GPT image models always send base64, and refuse to be asked for it.
    if (!contains(model->identity(), "gpt-image")) {
      request["response_format"] = "b64_json";
    }
    const std::optional<Json> image =
        fetch_payload(*model, {.route = "/images/generations", .input = text}, request, "b64_json");
    return image ? image->text() : "";
  };
}

Renderer child_renderer(const Setup& setup) {
  return [helper = std::make_shared<plugins::Helper>("renderer", setup),
          size = setup.options.text("size")](const std::string& text) {
    const std::optional<Json> image =
        helper->ask({{"render", text}, {"size", size}}, {"image", "base64 text"}, is_sound);
    return image ? image->text() : "";
  };
}

Listing served(OptionSpec own, std::string about) {
  std::vector<OptionSpec> options = models::server_options();
  options.push_back(std::move(own));
  return {.name = "llm", .about = std::move(about), .options = options, .argument = "MODEL"};
}

Listing child(OptionSpec own) {
  return {.name = "exec",
          .about = "A child process that speaks JSON Lines",
          .options = {plugins::Helper::timeout_option(), plugins::revision_option(), std::move(own)},
          .argument = "COMMAND"};
}

OptionSpec images_option() {
  return {.name = "images",
          .type = OptionSpec::Type::kText,
          .about = "A folder of the real images, each named after its cluster",
          .operational = true};
}

OptionSpec size_option() {
  return {.name = "size", .type = OptionSpec::Type::kText, .fallback = "512x512", .about = "In pixels"};
}

}  // namespace

SimulatorEntry<Embedder> llm_embedder() {
  return {.listing = served(images_option(), "A server's embeddings route"),
          .revision = "1",
          .make = served_embedder};
}

SimulatorEntry<Embedder> exec_embedder() {
  return {.listing = child(images_option()), .revision = "1", .make = child_embedder};
}

SimulatorEntry<Renderer> llm_renderer() {
  return {.listing = served(size_option(), "A server's route for generating images"),
          .revision = "1",
          .make = served_renderer};
}

SimulatorEntry<Renderer> exec_renderer() {
  return {.listing = child(size_option()), .revision = "1", .make = child_renderer};
}

}  // namespace querist
