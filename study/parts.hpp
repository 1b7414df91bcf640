#pragma once

#include <memory>
#include <string>

#include "harness/experiment/stage.hpp"

// Builds the parts of a study that call models. Each stands alone, so that one can fail and be restarted
// while the others go on.
namespace querist::study {

/// What all such parts have.
struct ModelPart {
  std::shared_ptr<models::ModelPool> models;
  /// Names all that the part's behaviour depends on.
  std::string identity;
  /// It is a served model or a plugin that declares no revision.
  bool is_unknown = false;
};

/// One arm's policy.
struct Assistant : ModelPart {
  /// The player may refer to the world that it was made for.
  std::shared_ptr<const World> world;
  Player player;
};

/// The user and the patience that stand in for people in a rehearsal.
struct StandIn : ModelPart {
  User user;
  Patience patience;
};

struct Painter : ModelPart {
  Renderer render;
};

/// The judge and the measures.
struct Scoring : ModelPart {
  Stage stage;
  /// It is not in the stage's world, since it must be given the pictures that the study has kept.
  Embedder embedder;
  /// Who scores, in words for a caption.
  std::string description;
};

// Each takes complete settings, and uses only its own roles of them.
Assistant make_assistant(const Catalogs& catalogs, const Settings& settings, const Warn& warn);
StandIn make_stand_in(const Catalogs& catalogs, const Settings& settings, const Warn& warn);
Painter make_painter(const Catalogs& catalogs, const Settings& settings, const Warn& warn);
Scoring make_scoring(const Catalogs& catalogs, const Settings& settings, bool uses_judge, const Warn& warn);

}  // namespace querist::study
