#include "quantiles.hpp"

#include <memory>
#include <numeric>

namespace vexact::cli {

namespace {

detail::WhichQuantiles listed(std::span<const double> q) { return {"--quantiles", q, true}; }

std::vector<Scalar> skipping(const Graph& x, std::span<const std::int64_t> missing, std::span<const double> q,
                             Runner& runner) {
  Settings how = runner.settings;
  if (!missing.empty()) how.selection.where = step(detail::Op::logical_not, mask_of(missing, x.size()));
  const Graph found = quantiles_of({x}, listed(q), how, runner);
  std::vector<Scalar> results;
  results.reserve(static_cast<std::size_t>(found.size()));
  for (std::int64_t i = 0; i < found.size(); ++i) results.push_back(io::element_of(elements_of(found), i));
  return results;
}

}  // namespace

Graph quantiles_of(const Value& x, const detail::WhichQuantiles& which, const Settings& how, Runner& runner) {
  const Graph lazy = detail::quantiles(x.graph, which, how.selection, how.as, how.options.skip_nan);
  // With its axes kept, a chunk's results have a plain place among all.
  const Graph kept = runner.over_slices(
      x.graph, around_missing(std::span(&x, 1), how).selection, [&](const Graph& part, detail::Selection selection) {
        selection.keep = true;
        return detail::quantiles(part, which, selection, how.as, how.options.skip_nan);
      });
  return Graph::dense(elements_of(kept).data, kept.type(), Device::cpu(), lazy.shape(), std::make_shared<Graph>(kept));
}

std::vector<Scalar> quantiles_of(const io::Entry& entry, const io::Loaded& data, std::span<const double> q,
                                 Runner& runner) {
  return skipping(graph_of(data, entry.shape), data.missing, q, runner);
}

std::vector<Scalar> quantiles_of_all(io::Reader& reader, const io::Entry& whole, std::span<const double> q,
                                     Runner& runner) {
  const Type type = whole.type.value_or(Type::f64);
  const std::int64_t size = detail::element_count(whole.shape);
  const std::shared_ptr<void> memory = detail::allocate(size, type, Device::cpu(), {}, "--all with --quantiles");
  const Array all{memory.get(), size, 1, type};
  std::vector<std::int64_t> missing;
  std::int64_t first = 0;
  for_each_loaded(reader, runner, io::Filler::nan, [&](const io::Entry& entry, const io::Loaded& data) {
    if (first + data.array.size > size) throw ValueError(reader.name() + ": it changed while it was being read");
    // The order of the elements has no bearing on a quantile.
    detail::assign(std::array{Graph(io::slice_of(all, first, data.array.size))}, std::array{Graph(data.array)},
                   {.threads = runner.threads()});
    for (const std::int64_t row : data.missing) missing.push_back(first + row);
    first += detail::element_count(entry.shape);
  });
  return skipping(Graph(io::slice_of(all, 0, first)), missing, q, runner);
}

std::vector<std::vector<Scalar>> quantiles_by(const io::Loaded& data, const Groups& groups, std::span<const double> q,
                                              Runner& runner) {
  // A counting sort of the rows, without those whose key or cell is missing.
  const auto* const given = static_cast<const std::int64_t*>(elements_of(groups.keys).data);
  std::vector<std::int64_t> keys(given, given + data.array.size);
  for (const std::int64_t row : data.missing) keys[row] = -1;
  std::vector<std::int64_t> starts(groups.names.size() + 1);
  for (const std::int64_t key : keys) starts[key + 1] += key >= 0 ? 1 : 0;
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<std::int64_t> rows(starts.back());
  std::vector<std::int64_t> ends = starts;
  for (std::int64_t row = 0; row < data.array.size; ++row) {
    if (keys[row] >= 0) rows[ends[keys[row]]++] = row;
  }

  const Graph lazy = Graph::take(Graph(data.array), Graph(Array{rows.data(), std::ssize(rows), 1, Type::i64}), 0);
  const Graph sorted = runner.on_host(lazy, lazy.shape());
  std::vector<std::vector<Scalar>> results;
  results.reserve(groups.names.size());
  for (std::size_t group = 0; group < groups.names.size(); ++group) {
    const Graph own(io::slice_of(elements_of(sorted), starts[group], ends[group] - starts[group]));
    results.push_back(detail::quantiles_of_all(own, listed(q), runner.settings.as, runner.settings.options));
  }
  return results;
}

}  // namespace vexact::cli
