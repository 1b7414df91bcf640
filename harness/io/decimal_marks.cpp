#include "harness/io/decimal_marks.hpp"

#include <fmt/format.h>

#include "harness/core/errors.hpp"
#include "harness/core/numbers.hpp"
#include "metrics/text/unicode.hpp"

namespace querist {

void DecimalMarks::see(std::size_t line, std::string_view column, const std::string& cell, bool is_wanted) {
  if (cell.find_first_of(".,") == std::string::npos) {
    return;
  }
  std::string digits = trim(cell);
  digits.erase(0, digits.find_first_not_of("+-"));
  if (!parse_number<double>(replace_all(digits, ",", "."))) {
    return;
  }
  const std::size_t at = digits.find_first_of(".,");
  const bool may_group = at >= 1 && at <= 3 && digits.size() == at + 4 && !digits.starts_with('0');
  Mark& mark = digits[at] == ',' ? comma_ : point_;
  mark.is_decimal = mark.is_decimal || !may_group;
  if (is_wanted && (mark.first.empty() || (may_group && mark.doubtful.empty()))) {
    const std::string place = fmt::format("line {}: {} is {}", line, column, trim(cell));
    mark.first = mark.first.empty() ? place : mark.first;
    mark.doubtful = may_group ? place : "";
  }
}

void DecimalMarks::check(const Document& document) const {
  if (!comma_.first.empty() && !point_.first.empty()) {
    throw InputError(fmt::format("{}: {}, and {}; use one decimal mark, and none for thousands",
                                 document.name, comma_.first, point_.first));
  }
  const bool has_commas = !comma_.first.empty();
  const Mark& used = has_commas ? comma_ : point_;
  const Mark& other = has_commas ? point_ : comma_;
  const bool is_usual = has_commas == (separator_ == ';');
  if (!used.doubtful.empty() && (other.is_decimal || !(used.is_decimal || is_usual))) {
    throw InputError(fmt::format(
        "{}: {}, whose {} may mark decimals or thousands; use one decimal mark, and none for thousands",
        document.name, used.doubtful, has_commas ? "comma" : "point"));
  }
}

}  // namespace querist
