#include "harness/io/database.hpp"

#include <SQLiteCpp/Transaction.h>
#include <fmt/format.h>
#include <sqlite3.h>

#include "harness/core/errors.hpp"

namespace querist {

Database::Database(const std::filesystem::path& path) : name_(path.empty() ? "a temporary database" : path) {
  constexpr int kBusyMilliseconds = 60'000;
  guarded([&] {
    connection_.emplace(path.string(), SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE, kBusyMilliseconds);
  });
}

void Database::check_format(int newest) {
  if (const int format = value_of<int>("PRAGMA user_version").value_or(0); format > newest) {
    throw InputError(
        fmt::format("{}: this Querist reads format {}, not {}; use a newer one", name_, newest, format));
  }
}

void Database::write_together(const std::function<void()>& work) {
  guarded([&] {
    SQLite::Transaction transaction(*connection_, SQLite::TransactionBehavior::IMMEDIATE);
    work();
    transaction.commit();
  });
}

void Database::read_together(const std::function<void()>& work) {
  guarded([&] {
    std::optional<SQLite::Transaction> transaction;
    if (sqlite3_get_autocommit(connection_->getHandle()) != 0) {
      transaction.emplace(*connection_);
    }
    work();
  });
}

void Database::bind(SQLite::Statement& statement, int place, const std::string& text) {
  statement.bindNoCopy(place, text);
}

void Database::bind(SQLite::Statement& statement, int place, Blob blob) {
  statement.bindNoCopy(place, static_cast<const void*>(blob.bytes.data()),
                       static_cast<int>(blob.bytes.size()));
}

void Database::bind(SQLite::Statement& statement, int place, std::optional<double> number) {
  if (number) {
    statement.bind(place, *number);
  } else {
    statement.bind(place);
  }
}

void Database::guarded(const std::function<void()>& work) {
  const std::scoped_lock guard(mutex_);
  try {
    work();
  } catch (const SQLite::Exception& error) {
    const std::string message = fmt::format("{}: {}", name_, error.what());
    if (error.getErrorCode() == SQLITE_FULL) {
      throw NoRoom(message);
    }
    throw InputError(message);
  }
}

}  // namespace querist
