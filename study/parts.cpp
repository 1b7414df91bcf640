#include "study/parts.hpp"

#include <fmt/format.h>

#include "harness/core/hash.hpp"
#include "harness/experiment/checkpoints.hpp"
#include "harness/text/words.hpp"
#include "metrics/text/unicode.hpp"

namespace querist::study {
namespace {

/// A role's SPEC, and those of its options that change what it does and are not at their defaults.
std::string role_text(const Catalogs& catalogs, const Settings& settings, std::string_view role) {
  std::string text = (settings.*find_role(role)->spec).without_address();
  for (const auto& [key, option] : available_options(catalogs, settings)) {
    if (part_of_option(key) == role && !option.operational && settings.options.at(key) != option.fallback) {
      text += fmt::format(" {}={}", key, settings.options.at(key));
    }
  }
  return text;
}

/// Returns the settings with nobody in the optional roles, and the plainest built-in part in the others, but
/// for the roles in the space-separated list `kept`. Their checkpoints are pinned.
Settings with_roles(const Catalogs& catalogs, Settings settings, std::string_view kept, const Warn& warn) {
  const Settings plainest{.user = "scripted", .judge = "lexical"};
  for (const Role& role : kRoles) {
    if (!is_one_of(role.name, kept)) {
      settings.*role.spec = plainest.*role.spec;
      drop_options(settings.options, role.name);
    }
  }
  settings = complete(catalogs, settings);
  pin_checkpoints(settings, warn);
  return settings;
}

}  // namespace

Assistant make_assistant(const Catalogs& catalogs, const Settings& settings, const Warn& warn) {
  const Settings own = with_roles(catalogs, settings, "policy", warn);
  Stage stage = make_stage(catalogs, own, warn);
  const auto world = std::make_shared<const World>(std::move(stage.world));
  check_held_out(own, world->suite, choose_tasks(own, world->suite), warn);
  Player player = make_player(catalogs, own, {.world = *world, .warn = warn});
  stage.manifest.policy_identity = player.identity;
  const ModelPart part{.models = world->models,
                       .identity = role_text(catalogs, own, "policy") + "; " + player.identity,
                       .is_unknown = !unknown_roles(stage.manifest).empty()};
  return {part, world, std::move(player)};
}

StandIn make_stand_in(const Catalogs& catalogs, const Settings& settings, const Warn& warn) {
  if (catalogs.users.find(settings.user).interactive) {
    throw InputError("a rehearsal needs a simulated user; people take part through `querist study serve`");
  }
  const Stage stage = make_stage(catalogs, with_roles(catalogs, settings, "user patience", warn), warn);
  stage.world.fetch();
  return {{.models = stage.world.models,
           .identity = stage.manifest.signature,
           .is_unknown = !unknown_roles(stage.manifest).empty()},
          stage.world.user,
          stage.world.patience};
}

Painter make_painter(const Catalogs& catalogs, const Settings& settings, const Warn& warn) {
  const Settings own = with_roles(catalogs, settings, "renderer", warn);
  const SimulatorEntry<Renderer>& entry = catalogs.renderers.find(own.renderer);
  Painter painter{{.models = std::make_shared<models::ModelPool>(warn),
                   .identity = role_text(catalogs, own, "renderer"),
                   .is_unknown = revision_of(own, "renderer").empty()}};
  painter.render =
      entry.make({.argument = own.renderer.argument(),
                  .options = Options("renderer", entry.listing.options, own.options),
                  .models = painter.models,
                  .identify = [&](const std::string& more) { painter.identity += "; " + more; }});
  return painter;
}

Scoring make_scoring(const Catalogs& catalogs, const Settings& settings, bool uses_judge, const Warn& warn) {
  const Settings own =
      with_roles(catalogs, settings, uses_judge ? "judge reference embedder scorer" : "embedder", warn);
  Stage stage = make_stage(catalogs, own, warn);
  stage.world.fetch();
  const Suite& suite = stage.world.suite;
  const bool is_judged = uses_judge && (suite.kind == TaskKind::kDetails || suite.needs_judge);
  Digest signature;
  signature.add(stage.manifest.signature);
  for (const auto& [name, measure] : stage.manifest.measures) {
    signature.add(name).add(measure);
  }
  Strings roles;
  for (const Role& role : kRoles) {
    if (const Spec& spec = own.*role.spec;
        role.only_scores && !spec.empty() && (role.is_optional || is_judged)) {
      roles.push_back(fmt::format("{}: {}", role.name, spec.without_address()));
    }
  }
  const ModelPart part{.models = stage.world.models,
                       .identity = signature.hex(),
                       .is_unknown = !unknown_roles(stage.manifest).empty()};
  Embedder embedder = std::exchange(stage.world.embedder, {});
  return {part, std::move(stage), std::move(embedder), join(roles, "; ")};
}

}  // namespace querist::study
