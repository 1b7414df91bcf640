#include "cli/guard.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <system_error>

#include "cli/console.hpp"
#include "metrics/text/unicode.hpp"

namespace querist {
namespace {

/// libtorch, oneTBB and the threads library each have their own way to say so. A thread's stack takes memory
/// too.
bool is_out_of_memory(const std::exception& error) {
  const auto* system = dynamic_cast<const std::system_error*>(&error);
  const auto signs = {"can't allocate memory", "out of memory", "pthread_create"};
  return dynamic_cast<const std::bad_alloc*>(&error) != nullptr ||
         (system != nullptr && (system->code() == std::errc::resource_unavailable_try_again ||
                                system->code() == std::errc::not_enough_memory)) ||
         std::ranges::any_of(signs, [&](const char* sign) { return contains(error.what(), sign); });
}

/// It allocates nothing.
int report_out_of_memory() {
  constexpr std::string_view kMessage =
      "querist: error: out of memory; the input needs more than this process may use\n";
  std::ignore = write(STDERR_FILENO, kMessage.data(), kMessage.size());
  return static_cast<int>(Exit::kBadInput);
}

/// The JSON library allocates even while it frees a document, and an exception from there, or from a
/// library's own thread, reaches no handler.
[[noreturn]] void on_terminate() {
  try {
    if (const std::exception_ptr thrown = std::current_exception()) {
      std::rethrow_exception(thrown);
    }
  } catch (const std::exception& error) {
    if (is_out_of_memory(error)) {
      std::_Exit(report_out_of_memory());
    }
    notice(std::string("a fault in Querist; please report it: ") + error.what());
  }
  std::abort();
}

}  // namespace

int guarded(const std::function<Exit()>& program) noexcept {
  std::set_terminate(on_terminate);
  const auto fail = [](Exit status, const std::string& kind, const std::exception& error) {
    notice(kind + error.what());
    return static_cast<int>(status);
  };
  try {
    return static_cast<int>(program());
  } catch (const NoRoom& error) {
    return fail(Exit::kIncomplete,
                "stopped; what was recorded is kept, and the command can be resumed: ", error);
  } catch (const InputError& error) {
    return fail(Exit::kBadInput, "error: ", error);
  } catch (const std::filesystem::filesystem_error& error) {
    return fail(Exit::kBadInput, "error: ", error);
  } catch (const Interrupted& error) {
    return fail(Exit::kIncomplete, "stopped, and can be resumed: ", error);
  } catch (const Outage& error) {
    return fail(Exit::kIncomplete, "error: ", error);
  } catch (const std::exception& error) {
    return is_out_of_memory(error) ? report_out_of_memory()
                                   : fail(Exit::kOurFault, "a fault in Querist; please report it: ", error);
  }
}

}  // namespace querist
