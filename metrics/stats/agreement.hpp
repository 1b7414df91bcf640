#pragma once

#include <optional>
#include <span>

// How far two raters, or two rankings, agree.
namespace querist {

/// Cohen's kappa, from the summed cells of confusion.hpp. It is 0 where both raters always say the same
/// thing.
double cohens_kappa(std::span<const double> cells);

/// Kendall's tau-b between two scores of the same items. There is none where either is constant.
std::optional<double> kendalls_tau(std::span<const double> first, std::span<const double> second);

}  // namespace querist
