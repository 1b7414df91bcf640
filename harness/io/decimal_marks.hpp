#pragma once

#include <string>
#include <string_view>

#include "harness/io/document.hpp"

namespace querist {

/// Between semicolons or tabs, a number may have a decimal comma or a decimal point, and the other mark may
/// group thousands. This sees every cell, and refuses a table in which a wanted one could be either.
class DecimalMarks {
 public:
  explicit DecimalMarks(char separator) : separator_(separator) {}

  void see(std::size_t line, std::string_view column, const std::string& cell, bool is_wanted);
  void check(const Document& document) const;

 private:
  struct Mark {
    /// Some cell has it where it cannot group thousands.
    bool is_decimal = false;
    /// The first wanted cell that has it, and the first in which it could group thousands, for messages.
    std::string first;
    std::string doubtful;
  };

  char separator_;
  Mark comma_;
  Mark point_;
};

}  // namespace querist
