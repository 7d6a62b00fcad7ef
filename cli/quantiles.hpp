#pragma once

// Quantiles of what the command holds on the host, for `eval` and for `stats --quantiles`.

#include <span>
#include <vector>

#include "groups.hpp"
#include "value.hpp"
#include "vexact/detail/quantiles.hpp"

namespace vexact::cli {

/// A dense host array of them. Missing cells are skipped.
Graph quantiles_of(const Value& x, const detail::WhichQuantiles& which, const Settings& how, Runner& runner);

// The rest are for `stats`, with the command's settings. Each gives all the results of one q, and then of the next.

std::vector<Scalar> quantiles_of(const io::Entry& entry, const io::Loaded& data, std::span<const double> q,
                                 Runner& runner);

/// Of all the entries as one array, which `whole` describes. It reads them into memory.
std::vector<Scalar> quantiles_of_all(io::Reader& reader, const io::Entry& whole, std::span<const double> q,
                                     Runner& runner);

/// Those of each group, on the CPU.
std::vector<std::vector<Scalar>> quantiles_by(const io::Loaded& data, const Groups& groups, std::span<const double> q,
                                              Runner& runner);

}  // namespace vexact::cli
