#pragma once

// `stats --axis`.

#include <array>
#include <span>
#include <vector>

#include "io/reader.hpp"
#include "runner.hpp"
#include "stats_report.hpp"

namespace vexact::cli {

/// What `stats` reports, in its order.
inline constexpr auto statistics = std::to_array<Reduction>(
    {Reduction::count, Reduction::skipped, Reduction::sum, Reduction::mean, Reduction::variance, Reduction::stdev,
     Reduction::norm, Reduction::min, Reduction::max, Reduction::argmin, Reduction::argmax});

/// A row for each entry of a supported type, with an array for each of `statistics`. Entries that lack one of the axes
/// are left out with a note; it throws if all do.
std::vector<StatsRow> stats_along(io::Reader& reader, std::span<const double> q, Runner& runner);

}  // namespace vexact::cli
