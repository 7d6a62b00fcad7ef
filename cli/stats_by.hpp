#pragma once

// `stats --by`.

#include <functional>
#include <vector>

#include "stats_report.hpp"

namespace vexact::cli {

/// Takes an entry, and the counts in all of its rows.
using NotFiniteConsumer = std::function<void(const io::Entry&, NotFinite)>;

/// A row for each entry of a supported type, and within that for each group. Arrays of another shape than the keys'
/// are left out with a note; it throws if all are.
std::vector<StatsRow> stats_by(io::Reader& reader, io::Entry keys, std::span<const double> q, Runner& runner,
                               const NotFiniteConsumer& consume);

}  // namespace vexact::cli
