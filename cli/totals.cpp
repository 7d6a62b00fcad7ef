#include "totals.hpp"

#include <algorithm>
#include <cmath>

#include "io/error.hpp"
#include "io/open.hpp"
#include "terminal.hpp"

namespace vexact::cli {

namespace {

/// Where the cell lies that has `count` others before it, not counting missing ones.
std::int64_t row_of(const Array& values, std::int64_t count) {
  const auto* cells = static_cast<const double*>(values.data);
  std::int64_t row = 0;
  while (std::isnan(cells[row]) || count-- > 0) ++row;
  return row;
}

std::vector<Total> read_totals(io::Reader& reader, Job& job, const Total& empty) {
  std::vector<Total> totals(reader.entries.size(), empty);
  reader.read(reader.entries, [&](std::size_t i, const io::Piece& piece) {
    job.progress.update(reader.input().position(), reader.input().size());
    totals[i].add(piece, reader.is_table());
  });
  return totals;
}

bool is_floating(const io::Entry& entry) { return entry.type && detail::is_float(*entry.type); }

}  // namespace

void Total::add(const io::Piece& piece, bool is_column) {
  const Operands operands{{piece.values}, piece.values.size};
  if (piece.whole && !to_merge_ && wanted_) {
    value_ = job_->reduce(*wanted_, operands);
  } else if (piece.whole && !to_merge_ && job_->fits(operands)) {
    job_->for_each_chunk(
        operands, [&](const Chunk& chunk) { summary_ = detail::summarize(chunk.arrays[0], job_->as, job_->options); });
  } else {
    // Until a column ends, it is not known whether it is i64 or f64, so both are kept.
    if (!piece.integers) integers_.reset();
    if (piece.integers && piece.integers->size > 0) add_integers(*piece.integers, piece.values);
    accumulate(elements_, piece.values, is_column || job_->options.skip_nan);
  }
}

void Total::accumulate(Accumulator& total, const Array& array, bool skip_nan) {
  job_->for_each_chunk({{array}, array.size}, [&](const Chunk& chunk) {
    detail::accumulate(total, chunk.arrays, {.skip_nan = skip_nan, .threads = job_->options.threads});
  });
}

void Total::add_integers(const Array& integers, const Array& values) {
  auto& [cells, argmin, argmax] = integers_ ? *integers_ : integers_.emplace();
  const std::int64_t cells_before = cells.count();
  const std::int64_t rows_before = elements_.count() + elements_.skipped();
  accumulate(cells, integers, false);
  if (cells.argmin() >= cells_before) argmin = rows_before + row_of(values, cells.argmin() - cells_before);
  if (cells.argmax() >= cells_before) argmax = rows_before + row_of(values, cells.argmax() - cells_before);
}

Scalar Total::value() const {
  if (value_) return *value_;
  return detail::reduce(wanted_.value_or(Reduction::sum), integers_ ? integers_->cells : elements_, job_->as, 0);
}

detail::Summary Total::summary() const {
  if (summary_) return *summary_;
  detail::Summary summary = detail::summarize(integers_ ? integers_->cells : elements_, job_->as, job_->options.ddof);
  if (integers_) {
    summary.skipped = elements_.skipped();
    summary.argmin = integers_->argmin;
    summary.argmax = integers_->argmax;
  }
  return summary;
}

std::vector<Total> total_each(io::Reader& reader, Job& job, std::optional<Reduction> wanted) {
  return read_totals(reader, job, Total(job, wanted, false));
}

std::pair<Total, io::Entry> total_all(io::Reader& reader, Job& job, std::optional<Reduction> wanted) {
  std::erase_if(reader.entries, [](const io::Entry& entry) { return entry.type && !is_floating(entry); });
  Total all(job, wanted, true);
  const std::vector<Total> totals = read_totals(reader, job, all);

  io::Entry whole{.name = "all", .shape = {0}};
  std::vector<io::Entry> unsupported;
  for (std::size_t i = 0; i < totals.size(); ++i) {
    const io::Entry& entry = reader.entries[i];
    if (!entry.type) unsupported.push_back(entry);
    if (!is_floating(entry)) continue;
    all.merge(totals[i]);
    whole.shape[0] += static_cast<std::int64_t>(io::bytes_of(entry.shape, Type::u8).value_or(0));
    whole.type = !whole.type || whole.type == entry.type
                     ? entry.type
                     : detail::rounded_type(whole.type.value_or(Type::f64), entry.type.value_or(Type::f64));
  }
  const std::string& file = reader.input().name();
  if (!whole.type) throw io::FileError(file, "--all takes the floating-point arrays, and it has none");
  if (!unsupported.empty()) {
    report(fmt::format("{}: --all leaves out {}, of unsupported type", file, io::names_of(unsupported)));
  }
  return {all, whole};
}

}  // namespace vexact::cli
