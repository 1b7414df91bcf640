#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "harness/experiment/observer.hpp"
#include "harness/store/run_result.hpp"
#include "results/text_table.hpp"

// Results go to standard output; everything else goes to standard error.
namespace querist {

enum class Exit : std::uint8_t {
  kDone = 0,
  kFailedCheck = 1,
  kBadInput = 2,
  kInconclusive = 3,
  kIncomplete = 4,
  kOurFault = 5
};

/// Throws if the text cannot be written, as on a full disk.
void print(std::string_view text);

/// Writes to a file, or for none or "-" to standard output.
void write_out(const std::string& out, const std::string& text);
void notice(std::string_view message);

/// Prints each distinct warning once.
Warn make_warner();

/// Prints warnings and notices, and shows progress on a terminal.
Observer console_observer();

/// Prints one run in full, or a grid's headlines, and returns the exit status that they call for.
Exit report(const RunResults& results, bool json);

/// Prints what dry runs would use, in all.
void report_estimate(const RunResults& results, bool json);

}  // namespace querist
