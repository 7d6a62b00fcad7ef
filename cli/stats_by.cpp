#include "stats_by.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <iterator>

#include "files.hpp"
#include "io/error.hpp"
#include "io/utf8.hpp"
#include "quantiles.hpp"

namespace vexact::cli {

using detail::Op;

namespace {

/// An integer extreme of nothing would be an error, so the extremes are read from the rows that these find.
constexpr auto wanted =
    std::to_array({Reduction::count, Reduction::skipped, Reduction::sum, Reduction::mean, Reduction::variance,
                   Reduction::stdev, Reduction::norm, Reduction::argmin, Reduction::argmax});

Scalar result_at(const Graph& results, std::size_t group) {
  return io::element_of(elements_of(results), static_cast<std::int64_t>(group));
}

detail::Summary summary_at(std::span<const Graph> results, std::size_t group, const Array& values) {
  std::array<Scalar, wanted.size()> found;
  std::ranges::transform(results, found.begin(), [&](const Graph& each) { return result_at(each, group); });
  const auto& [count, skipped, sum, mean, variance, stdev, norm, argmin, argmax] = found;
  detail::Summary summary{.count = count.as<std::int64_t>(),
                          .skipped = skipped.as<std::int64_t>(),
                          .sum = sum,
                          .mean = mean,
                          .variance = variance,
                          .stdev = stdev,
                          .norm = norm};
  if (summary.count == 0) return summary;
  summary.argmin = argmin.as<std::int64_t>();
  summary.argmax = argmax.as<std::int64_t>();
  summary.min = io::element_of(values, argmin.as<std::int64_t>());
  summary.max = io::element_of(values, argmax.as<std::int64_t>());
  return summary;
}

void count_not_finite(std::span<StatsRow> rows, const Graph& values, const detail::Selection& selection,
                      Runner& runner) {
  const auto count = [&](const Graph& condition) {
    return runner.reduce_along(std::array{Reduction::sum}, std::span(&condition, 1), {selection}).front();
  };
  const Graph all = count(step(Op::logical_not, step(Op::isfinite, values)));
  const Graph nans = count(step(Op::isnan, values));
  for (std::size_t group = 0; group < rows.size(); ++group) {
    const auto of_group = result_at(nans, group).as<std::int64_t>();
    rows[group].not_finite = {of_group, result_at(all, group).as<std::int64_t>() - of_group};
  }
}

/// Returns the counts in the whole entry.
NotFinite add_rows(std::vector<StatsRow>& rows, const io::Entry& entry, const io::Loaded& data, const Groups& groups,
                   std::span<const double> q, Runner& runner) {
  const Graph values(data.array);
  Settings how = runner.settings;
  how.selection.groups = detail::Grouping{detail::Grouping::Form::keys, groups.keys, std::ssize(groups.names)};
  if (!data.missing.empty()) how.selection.where = step(Op::logical_not, mask_of(data.missing, values.size()));
  // Here the sum of integers is rounded too.
  how.as = how.as.value_or(detail::rounded_type(values.type(), values.type()));
  const std::vector<Graph> results = runner.reduce_along(wanted, std::span(&values, 1), how);
  for (std::size_t group = 0; group < groups.names.size(); ++group) {
    rows.push_back({.entry = entry, .group = groups.names[group], .summary = summary_at(results, group, data.array)});
  }

  const std::span added = std::span(rows).last(groups.names.size());
  if (!q.empty()) {
    std::vector<std::vector<Scalar>> found = quantiles_by(data, groups, q, runner);
    for (std::size_t group = 0; group < added.size(); ++group) added[group].quantiles = std::move(found[group]);
  }
  const NotFinite counts = NotFinite::in(values, how.selection.where, runner);
  if (counts.any()) count_not_finite(added, values, how.selection, runner);
  for (const std::int64_t row : data.nan_cells) {
    const auto group = io::element_of(elements_of(groups.keys), row).as<std::int64_t>();
    if (group >= 0) ++added[static_cast<std::size_t>(group)].not_finite.nans;
  }
  return counts;
}

/// A table's columns always suit each other, and a file's arrays may not.
void keep_suited(io::Reader& reader, const io::Entry& keys, Notes& notes) {
  if (!keys.type || detail::is_float(*keys.type) || keys.shape.size() != 1) {
    throw io::FileError(reader.name(), "--by needs integers with one axis, and {} is {} {}", io::cited(keys.name),
                        keys.dtype(), io::to_text(keys.shape));
  }
  const auto differs = [&](const io::Entry& entry) { return entry.type && entry.shape != keys.shape; };
  std::vector<io::Entry> others;
  std::ranges::copy_if(reader.entries, std::back_inserter(others), differs);
  if (others.empty()) return;
  std::erase_if(reader.entries, differs);
  if (reader.entries.empty()) {
    throw io::FileError(reader.name(), "--by needs arrays of the keys' shape {}, and {} has shape {}",
                        io::to_text(keys.shape), io::cited(others.front().name), io::to_text(others.front().shape));
  }
  notes.add(fmt::format("{}: left out {}, without the keys' shape {}", reader.name(), io::names_of(others),
                        io::to_text(keys.shape)));
}

}  // namespace

std::vector<StatsRow> stats_by(io::Reader& reader, io::Entry keys, std::span<const double> q, Runner& runner,
                               const NotFiniteConsumer& consume) {
  if (reader.entries.empty()) {
    throw io::FileError(reader.name(), "nothing to compute on but the keys, {}", io::cited(keys.name));
  }
  if (!reader.is_table()) keep_suited(reader, keys, runner.notes);
  require_supported(reader);

  // A table is read in one pass, with its keys last. Arrays are read one at a time.
  std::vector<io::Entry> first = reader.is_table() ? reader.entries : std::vector<io::Entry>();
  first.push_back(std::move(keys));
  std::vector<io::Loaded> loaded = load(reader, first, runner, io::Filler::zero);
  std::copy(first.begin(), first.end() - 1, reader.entries.begin());
  const Groups groups = groups_of(first.back(), loaded.back());
  loaded.pop_back();
  if (groups.names.empty())
    throw io::FileError(reader.name(), "there are no groups: {} has no value", io::cited(first.back().name));
  note_missing_keys(reader.name(), first.back(), runner.notes);

  std::vector<StatsRow> rows;
  for (std::size_t i = 0; i < reader.entries.size(); ++i) {
    io::Entry& entry = reader.entries[i];
    if (!entry.type) continue;
    const io::Loaded data =
        std::move(reader.is_table() ? loaded[i] : load(reader, std::span(&entry, 1), runner).front());
    consume(entry, add_rows(rows, entry, data, groups, q, runner));
  }
  require_supported(reader);
  note_unsupported(reader, runner.notes);
  note_missing(reader, Missing::skipped, runner);
  return rows;
}

}  // namespace vexact::cli
