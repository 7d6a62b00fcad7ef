#pragma once

// What `stats` found, and how it is printed.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "groups.hpp"
#include "histogram.hpp"
#include "io/reader.hpp"
#include "not_finite.hpp"

namespace vexact::cli {

/// One element of one array.
struct Location {
  std::string name;
  Shape shape;
  std::int64_t index;
};

struct StatsRow {
  io::Entry entry;
  /// With --by, the rows of the entry that this is about.
  std::optional<GroupName> group = std::nullopt;
  detail::Summary summary{};
  /// With --axis, an array for each of `statistics`, in place of the summary.
  std::vector<Graph> along{};
  /// With --quantiles, all the results of one q and then of the next.
  std::vector<Scalar> quantiles{};
  NotFinite not_finite{};
  std::optional<Histogram> histogram = std::nullopt;
};

struct StatsReport {
  std::vector<StatsRow> rows{};
  std::vector<io::Entry> unsupported{};
  std::string detected{};
  Shape axes{};
  std::vector<double> q{};
  std::int64_t ddof = 0;
  /// The arrays that have a NaN or an infinity.
  std::vector<std::pair<std::string, NotFinite>> not_finite{};
  /// With --all, where the extremes are.
  std::optional<Location> argmin = std::nullopt;
  std::optional<Location> argmax = std::nullopt;

  void print_as_json(const std::vector<std::string>& notes) const;
  void print_as_table() const;
};

}  // namespace vexact::cli
