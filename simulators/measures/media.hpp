#pragma once

#include "harness/core/measures.hpp"
#include "harness/core/simulators.hpp"

// Embedders and renderers, behind a server or in a child process.
namespace querist {

SimulatorEntry<Embedder> llm_embedder();
SimulatorEntry<Embedder> exec_embedder();
SimulatorEntry<Renderer> llm_renderer();
SimulatorEntry<Renderer> exec_renderer();

}  // namespace querist
