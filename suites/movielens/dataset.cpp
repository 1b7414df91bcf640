#include "suites/movielens/dataset.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>
#include <unordered_map>

#include "harness/core/errors.hpp"
#include "harness/core/numbers.hpp"
#include "harness/io/csv.hpp"
#include "metrics/text/unicode.hpp"

namespace querist::movielens {
namespace {

using Columns = std::span<const std::string_view>;

constexpr std::array<std::string_view, 4> kRatingColumns{"userId", "movieId", "rating", "timestamp"};
constexpr std::array<std::string_view, 4> kTagColumns{"userId", "movieId", "tag", "timestamp"};
constexpr std::array<std::string_view, 3> kMovieColumns{"movieId", "title", "genres"};

/// ml-100k's u.item has a column of flags for each genre.
constexpr auto kItemColumns = std::to_array<std::string_view>(
    {"movieId",   "title",    "released", "video",   "url",         "unknown",  "Action",  "Adventure",
     "Animation", "Children", "Comedy",   "Crime",   "Documentary", "Drama",    "Fantasy", "Film-Noir",
     "Horror",    "Musical",  "Mystery",  "Romance", "Sci-Fi",      "Thriller", "War",     "Western"});
constexpr std::size_t kFirstGenreColumn = 6;

struct Layout {
  std::string movies;
  Columns movie_columns = kMovieColumns;
  /// Empty for CSV with a header.
  std::string_view movie_separator;
  std::string_view separator;
  std::string tags;
};

Layout layout_of(const DataFiles& files) {
  if (files.main_name().extension() == ".data") {
    return {.movies = "u.item", .movie_columns = kItemColumns, .movie_separator = "|", .separator = "\t"};
  }
  if (files.main_name().extension() == ".dat") {
    // ml-10m shares ml-1m's layout, but has tags.
    return {.movies = "movies.dat", .movie_separator = "::", .separator = "::", .tags = "tags.dat"};
  }
  return {.movies = "movies.csv", .tags = "tags.csv"};
}

void for_each_row(const Document& document, std::string_view separator, Columns columns,
                  const RowVisitor& visit) {
  if (separator.empty()) {
    for_each_csv_row(document, columns, visit);
  } else {
    for_each_plain_row(document, separator, columns, visit);
  }
}

Strings read_genres(const Row& row) {
  Strings genres;
  for (std::size_t column = kFirstGenreColumn; column < row.fields.size(); ++column) {
    if (row.integer(column) != 0) {
      genres.emplace_back(kItemColumns.at(column));
    }
  }
  if (row.fields.size() == kMovieColumns.size()) {
    genres = split(replace_all(trim(row.fields[2]), "Children's", "Children"), "|");
  }
  std::erase_if(genres, [](const std::string& genre) {
    return genre.empty() || genre == "IMAX" || genre == "(no genres listed)";
  });
  return genres;
}

Movie read_movie(const Row& row) {
  Movie movie{.title = join(split_words(row.fields[1]), " "), .genres = read_genres(row)};
  if (movie.title.empty()) {
    row.fail("the title is empty");
  }
  const std::size_t bracket = movie.title.rfind('(');
  if (const auto year =
          bracket == std::string::npos ? std::nullopt : parse_number<int>(movie.title.substr(bracket + 1, 4));
      year > 1800) {
    movie.decade = fmt::format("{}s", *year / 10 * 10);
  }
  for (const std::string_view article : {"The", "An", "A"}) {
    const std::size_t at = movie.title.find(fmt::format(", {} (", article));
    if (at != std::string::npos && at < movie.title.find(" (")) {
      movie.title = fmt::format("{} {}", article, movie.title.erase(at, article.size() + 2));
    }
  }
  return movie;
}

/// A file cut inside its last number would otherwise still parse.
std::int64_t read_time(const Row& row, std::size_t& previous_digits) {
  const std::size_t digits = row.fields[3].size();
  if (!row.terminated && digits < std::min<std::size_t>(previous_digits, 9)) {
    row.fail("the file ends inside a timestamp (is it truncated?)");
  }
  previous_digits = digits;
  return row.integer(3);
}

class Reader {
 public:
  explicit Reader(Layout layout) : layout_(std::move(layout)) {}

  Dataset read(DataFiles& files) && {
    read_movies_and_ratings(files);
    if (!layout_.tags.empty() && files.has_beside(layout_.tags)) {
      read_tags(files.read_beside(layout_.tags));
    }
    return std::move(dataset_);
  }

 private:
  void read_movies_and_ratings(DataFiles& files) {
    const Document ratings = files.read_main();
    if (layout_.separator.empty()) {
      // A file of another suite should be named as that, not as a missing neighbour.
      check_csv_header(ratings, kRatingColumns);
    }
    read_movies(files.read_beside(layout_.movies));
    read_ratings(ratings);
  }

  void read_movies(const Document& document) {
    movies_name_ = document.name;
    std::map<std::int64_t, Movie> by_id;
    for_each_row(document, layout_.movie_separator, layout_.movie_columns, [&](const Row& row) {
      if (!by_id.emplace(row.integer(0), read_movie(row)).second) {
        row.fail(fmt::format("movie {} is listed twice", row.integer(0)));
      }
    });
    for (auto& [id, movie] : by_id) {
      positions_[id] = static_cast<std::uint32_t>(dataset_.movies.size());
      dataset_.movies.push_back(std::move(movie));
    }
  }

  [[nodiscard]] std::uint32_t movie_in(const Row& row) const {
    const auto found = positions_.find(row.integer(1));
    if (found == positions_.end()) {
      row.fail(fmt::format("movie {} is not in {} (is that file truncated?)", row.integer(1), movies_name_));
    }
    return found->second;
  }

  void read_ratings(const Document& document) {
    std::size_t digits = 0;
    // The files are sorted by user, so a search for each row would be wasted.
    auto latest = dataset_.viewers.end();
    for_each_row(document, layout_.separator, kRatingColumns, [&](const Row& row) {
      const double stars = row.number(2);
      if (stars < 0.5 || stars > 5) {
        row.fail(fmt::format("a rating runs from 0.5 to 5, not {}", stars));
      }
      if (const std::int64_t id = row.integer(0); latest == dataset_.viewers.end() || latest->first != id) {
        latest = dataset_.viewers.try_emplace(id).first;
      }
      latest->second.ratings.push_back(
          {.movie = movie_in(row), .stars = static_cast<float>(stars), .time = read_time(row, digits)});
    });
    for (auto& [id, viewer] : dataset_.viewers) {
      std::ranges::sort(viewer.ratings, {}, &Rating::movie);
      if (const auto twice = std::ranges::adjacent_find(viewer.ratings, {}, &Rating::movie);
          twice != viewer.ratings.end()) {
        throw InputError(fmt::format("{}: user {} rates {} twice", document.name, id,
                                     quote(dataset_.movies[twice->movie].title)));
      }
      std::ranges::stable_sort(viewer.ratings, {}, &Rating::time);
    }
  }

  void read_tags(const Document& document) {
    std::size_t digits = 0;
    for_each_row(document, layout_.separator, kTagColumns, [&](const Row& row) {
      read_time(row, digits);
      const Tag tag{.movie = movie_in(row), .text = join(split_words(lower(row.fields[2])), " ")};
      if (const auto viewer = dataset_.viewers.find(row.integer(0)); viewer != dataset_.viewers.end()) {
        viewer->second.tags.push_back(tag);
        dataset_.has_tags = true;
      }
    });
  }

  Layout layout_;
  Dataset dataset_;
  std::string movies_name_;
  std::unordered_map<std::int64_t, std::uint32_t> positions_;
};

}  // namespace

Dataset read_dataset(DataFiles& files) { return Reader(layout_of(files)).read(files); }

}  // namespace querist::movielens
