#pragma once

#include <functional>
#include <map>
#include <stdexcept>
#include <string>

#include "harness/core/catalog.hpp"
#include "harness/io/json.hpp"
#include "harness/models/model.hpp"
#include "harness/models/prompt_file.hpp"

namespace querist::synthesis {

/// A source yields no instance. The message is the reason, which many sources may share.
struct Dropped : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A model that writes instances. Safe from many threads.
class Writer {
 public:
  explicit Writer(const Setup& setup);

  static std::vector<OptionSpec> options();
  [[nodiscard]] std::string identity() const { return model_.identity() + " prompt " + prompt_.checksum(); }
  [[nodiscard]] const models::PromptFile& prompt() const { return prompt_; }

  /// Asks until `accept` does not throw Dropped, and after three tries drops the source. Every
  /// reply is kept, so a resumed run takes the same turns.
  void write(const std::function<std::string()>& ask, const std::string& schema,
             const std::function<void(const Json&)>& accept);

 private:
  models::Model model_;
  models::PromptFile prompt_;
};

}  // namespace querist::synthesis
