#include "policies/neural/kernels/processor/attention_tiles.hpp"

namespace querist::neural {
namespace {

using Path = std::span<const Slot>;

/// Lists the keys of a tile whose first query is set. `paths` has each row's own path.
void list_keys(QueryTile& tile, std::span<const Path> paths, std::int64_t group, std::size_t window) {
  const std::int64_t end = tile.first_query + tile.queries;
  Path previous;
  // For each token of the previous path, its index among the tile's keys.
  std::vector<std::size_t> places;
  for (std::int64_t query = tile.first_query; query < end;) {
    const Path path = paths[static_cast<std::size_t>(query / group)];
    const std::int64_t count = std::min(end - query, group - (query % group));
    const std::uint32_t lanes = ((1U << static_cast<unsigned>(count)) - 1)
                                << static_cast<unsigned>(query - tile.first_query);
    places.resize(static_cast<std::size_t>(std::ranges::mismatch(path, previous).in1 - path.begin()));
    for (const Slot slot : path.subspan(places.size())) {
      places.push_back(tile.keys.size());
      tile.keys.push_back({.slot = static_cast<std::int32_t>(slot), .seen_by = 0});
    }
    for (const std::size_t place : std::span(places).last(Run{path, 1}.in_view(window).size())) {
      tile.keys[place].seen_by |= lanes;
    }
    previous = path;
    query += count;
  }
  std::erase_if(tile.keys, [](QueryTile::Key key) { return key.seen_by == 0; });
  tile.keys.shrink_to_fit();
}

}  // namespace

std::vector<QueryTile> tile_queries(std::span<const Run> runs, std::int64_t group, std::size_t window) {
  std::vector<Path> paths;
  for (const Run& run : runs) {
    for (std::size_t later = run.rows; later-- > 0;) {
      paths.push_back(run.path.first(run.path.size() - later));
    }
  }
  // A tile holds whole rows where it can, since a row that two tiles share has its keys read twice.
  constexpr std::int64_t kMost = QueryTile::kMostQueries;
  const std::int64_t size = group > kMost ? kMost : kMost - (kMost % group);
  const std::int64_t queries = std::ssize(paths) * group;
  std::vector<QueryTile> tiles;
  for (std::int64_t first = 0; first < queries; first += size) {
    tiles.push_back({.first_query = first, .queries = std::min(size, queries - first)});
    list_keys(tiles.back(), paths, group, window);
  }
  return tiles;
}

}  // namespace querist::neural
