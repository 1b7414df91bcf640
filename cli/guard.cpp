#include "cli/guard.hpp"

#include <filesystem>

#include "cli/console.hpp"

namespace querist {

int guarded(const std::function<Exit()>& program) noexcept {
  const auto fail = [](Exit status, const std::string& kind, const std::exception& error) {
    notice(kind + error.what());
    return static_cast<int>(status);
  };
  try {
    return static_cast<int>(program());
  } catch (const NoRoom& error) {
    return fail(Exit::kIncomplete,
                "stopped; what was recorded is kept, and the same command goes on: ", error);
  } catch (const std::bad_alloc& error) {
    return fail(Exit::kBadInput,
                "error: out of memory; the input needs more than this process may use: ", error);
  } catch (const InputError& error) {
    return fail(Exit::kBadInput, "error: ", error);
  } catch (const std::filesystem::filesystem_error& error) {
    return fail(Exit::kBadInput, "error: ", error);
  } catch (const Interrupted& error) {
    return fail(Exit::kIncomplete, "stopped; the same command resumes the run: ", error);
  } catch (const Outage& error) {
    return fail(Exit::kIncomplete, "error: ", error);
  } catch (const std::exception& error) {
    return fail(Exit::kOurFault, "a fault in Querist; please report it: ", error);
  }
}

}  // namespace querist
