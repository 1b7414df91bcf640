#pragma once

#include <SQLiteCpp/Database.h>
#include <SQLiteCpp/Statement.h>

#include <filesystem>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

namespace querist {

/// One connection to an SQLite file, which threads take turns on. Its failures are InputErrors that name the
/// file.
class Database {
 public:
  using Row = const SQLite::Statement&;

  /// A value that is no text.
  struct Blob {
    std::string_view bytes;
  };

  /// Creates the file where needed. An empty path is a temporary file.
  explicit Database(const std::filesystem::path& path);

  [[nodiscard]] const std::string& name() const { return name_; }

  /// Throws if the file's user_version is above `newest`.
  void check_format(int newest);

  /// `sql` must be a literal, since it is also the key of its prepared statement.
  template <typename Visit, typename... Values>
  void for_each_row(const char* sql, const Visit& visit, const Values&... values) {
    guarded([&] {
      SQLite::Statement& statement = prepared_.try_emplace(sql, *connection_, sql).first->second;
      statement.tryReset();
      if constexpr (sizeof...(values) > 0) {
        int place = 0;
        (bind(statement, ++place, values), ...);
      }
      try {
        while (statement.executeStep()) {
          visit(statement);
        }
      } catch (...) {
        // A statement that is left half read would keep the file locked.
        statement.tryReset();
        throw;
      }
    });
  }

  template <typename... Values>
  void execute(const char* sql, const Values&... values) {
    for_each_row(sql, [](Row /*row*/) {}, values...);
  }

  /// The first column of the only row, where there is one.
  template <typename Result, typename... Values>
  std::optional<Result> value_of(const char* sql, const Values&... values) {
    std::optional<Result> result;
    for_each_row(sql, [&](Row row) { result = row.getColumn(0).operator Result(); }, values...);
    return result;
  }

  /// All that `work` writes is kept, or none of it if it throws. No other thread or process writes meanwhile.
  void write_together(const std::function<void()>& work);
  /// All that `work` reads is from one moment. It may be called within either kind of transaction.
  void read_together(const std::function<void()>& work);

 private:
  static void bind(SQLite::Statement& statement, int place, const std::string& text);
  static void bind(SQLite::Statement& statement, int place, Blob blob);
  /// An unknown number is NULL.
  static void bind(SQLite::Statement& statement, int place, std::optional<double> number);

  void guarded(const std::function<void()>& work);

  std::string name_;
  std::recursive_mutex mutex_;
  std::optional<SQLite::Database> connection_;
  std::map<std::string_view, SQLite::Statement> prepared_;
};

}  // namespace querist
