#pragma once

#include <functional>
#include <string>
#include <vector>

#include "harness/core/view.hpp"

// The optional parts that add metrics to a recorded dialogue. All are called from many threads at once, and
// may throw Outage. An image is a file's bytes in base64.
namespace querist {

/// A frozen model that says how likely an answer is.
struct Reference {
  /// Throws an InputError where it cannot.
  std::function<void()> check;
  /// An exchange with an empty reply is a question that has none yet.
  std::function<double(const View&, const std::string& answer)> log_likelihood;
};

using Embedding = std::vector<double>;

struct Embedder {
  std::function<Embedding(const std::string& text)> of_text;
  std::function<Embedding(const std::string& image)> of_image;
  /// The real image behind a cluster. May be unset.
  std::function<std::string(const std::string& cluster)> photo;
};

using Renderer = std::function<std::string(const std::string& description)>;

}  // namespace querist
