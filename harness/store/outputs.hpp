#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "harness/store/manifest.hpp"

// No output may take the place of an input.
namespace querist {

using Paths = std::vector<std::filesystem::path>;

// The files of a study's folder.
constexpr const char* kStudyRecordFile = "study.json";
constexpr const char* kStudyStoreFile = "study.sqlite";
constexpr const char* kStudyTokenFile = "token";

/// The files that a run with this manifest reads: its data, its list of tasks, its prompts and its policy.
Paths inputs_of(const Manifest& manifest);

/// The inputs of every run in or below these folders.
Paths inputs_of_runs(const std::vector<std::string>& folders);

/// Throws an InputError if an output is one of the inputs, under any name, or another of the outputs.
void check_not_inputs(const Paths& outputs, const Paths& inputs);

/// Makes that check of the files that a command's flags name, which also may not be part of any stored run,
/// training or study. An empty one, or "-", is standard output.
void check_outputs(const std::vector<std::string>& outputs, const Paths& inputs);

}  // namespace querist
