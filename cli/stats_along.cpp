#include "stats_along.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/error.hpp"
#include "quantiles.hpp"

namespace vexact::cli {

namespace {

/// A checkpoint has biases among its matrices.
void leave_out_lacking(io::Reader& reader, const std::vector<std::int64_t>& axes, Notes& notes) {
  for (const std::int64_t axis : axes) {
    const auto lacks = [&](const io::Entry& entry) {
      const std::int64_t rank = reader.is_table() ? 1 : std::ssize(entry.shape);
      return entry.type && (axis < -rank || axis >= rank);
    };
    std::vector<io::Entry> lacking;
    std::ranges::copy_if(reader.entries, std::back_inserter(lacking), lacks);
    if (lacking.empty()) continue;
    std::erase_if(reader.entries, lacks);
    const std::string& file = reader.name();
    if (std::ranges::none_of(reader.entries, [](const io::Entry& entry) { return entry.type.has_value(); })) {
      throw io::FileError(
          file, "--axis {} is out of range for {}", axis,
          reader.is_table() ? "a column, which has one axis" : "the shape " + io::to_text(lacking.front().shape));
    }
    notes.add(fmt::format("{}: left out {}, with no axis {}", file, io::names_of(lacking), axis));
  }
}

}  // namespace

std::vector<StatsRow> stats_along(io::Reader& reader, std::span<const double> q, Runner& runner) {
  require_supported(reader);
  leave_out_lacking(reader, runner.settings.selection.axes.value_or(Shape()), runner.notes);
  std::vector<StatsRow> rows;
  for_each_loaded(reader, runner, io::Filler::nan, [&](const io::Entry& entry, const io::Loaded& data) {
    const std::array values{value_of(entry, data, entry.name)};
    Settings how = around_missing(values, runner.settings);
    // Here the sum of integers is rounded too.
    how.as = how.as.value_or(detail::rounded_type(data.array.type, data.array.type));
    rows.push_back({.entry = entry,
                    .along = runner.reduce_along(statistics, graphs_of(values), how),
                    .not_finite = NotFinite::in(values[0].graph, around_missing(values, {}).selection.where, runner)});
    if (!q.empty()) rows.back().quantiles = quantiles_of(entry, data, q, runner);
  });
  require_supported(reader);
  note_unsupported(reader, runner.notes);
  note_missing(reader, Missing::skipped, runner);
  return rows;
}

}  // namespace vexact::cli
