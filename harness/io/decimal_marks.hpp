#pragma once

#include <string>
#include <string_view>

#include "harness/io/document.hpp"

namespace querist {

/// Checks that a table's numbers can be read in only one way. Between semicolons or tabs, a number may have a
/// decimal comma or a decimal point, and the other mark may group thousands. Pass every cell to `see`;
/// `check` then refuses the table if the mark in a wanted cell, such as "1,234", could be either.
class DecimalMarks {
 public:
  explicit DecimalMarks(char separator) : separator_(separator) {}

  void see(std::size_t line, std::string_view column, const std::string& cell, bool is_wanted);
  void check(const Document& document) const;

 private:
  struct Mark {
    /// Some cell has this mark where it cannot group thousands, as in "0,5".
    bool is_decimal = false;
    /// For messages: the first wanted cell that has this mark, and the first in which it could group
    /// thousands.
    std::string first;
    std::string doubtful;
  };

  char separator_;
  Mark comma_;
  Mark point_;
};

}  // namespace querist
