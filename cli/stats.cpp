#include <fmt/format.h>

#include <memory>
#include <string>
#include <vector>

#include "files.hpp"
#include "keywords.hpp"
#include "quantiles.hpp"
#include "reducer.hpp"
#include "stats_along.hpp"
#include "stats_by.hpp"
#include "stats_report.hpp"
#include "subcommands.hpp"
#include "terminal.hpp"

namespace vexact::cli {

namespace {

struct Arguments {
  std::string file = "-";
  std::optional<std::string> by;
  std::vector<std::string> quantiles;
  bool all = false;
  bool histogram = false;
  bool fail_on_nonfinite = false;
  RunnerOptions runner;
  FileOptions files;
};

/// Counts a table's `nan` cells too, although they were skipped as missing: they may be a run that diverged.
NotFinite record(StatsReport& report, const io::Entry& entry, NotFinite counts) {
  counts.nans += entry.nan_cells.count;
  if (counts.any()) report.not_finite.emplace_back(entry.name, counts);
  return counts;
}

/// Finds an index that counts through all the floating-point entries.
std::optional<Location> locate(const io::Reader& reader, std::optional<std::int64_t> index) {
  for (const io::Entry& entry : reader.entries) {
    if (!index || !entry.type) continue;
    const std::int64_t size = detail::element_count(entry.shape);
    if (*index < size) return Location{entry.name, entry.shape, *index};
    *index -= size;
  }
  return std::nullopt;
}

void add_all(StatsReport& report, io::Reader& reader, Runner& runner) {
  NotFinite counts;
  const auto [reducer, entry] = reduce_all(reader, runner, std::nullopt, [&](std::size_t i, const Reducer& part) {
    counts.add(record(report, reader.entries[i], part.not_finite()));
  });
  report.rows.push_back({.entry = entry, .summary = reducer.summary(), .not_finite = counts});
  report.argmin = locate(reader, report.rows.back().summary.argmin);
  report.argmax = locate(reader, report.rows.back().summary.argmax);
}

/// The other statistics take a file piece by piece, and these need each entry whole.
void add_quantiles(StatsReport& report, io::Reader& reader, Runner& runner) {
  std::size_t row = 0;
  for_each_loaded(reader, runner, io::Filler::zero, [&](const io::Entry& entry, const io::Loaded& data) {
    report.rows.at(row++).quantiles = quantiles_of(entry, data, report.q, runner);
  });
}

StatsReport compute(Arguments& arguments) {
  const bool has_axes = !arguments.runner.axes.empty();
  if (has_axes && (arguments.all || arguments.histogram)) {
    throw ValueError("--axis does not go with --all or --histogram");
  }
  if (arguments.by && (has_axes || arguments.all || arguments.histogram)) {
    throw ValueError("--by does not go with --axis, --all or --histogram");
  }
  std::vector<double> q;
  for (const std::string& text : arguments.quantiles)
    std::ranges::copy(q_from("--quantiles", text), std::back_inserter(q));
  Runner runner(arguments.runner);
  const bool rereads = arguments.histogram || has_axes || arguments.by || !q.empty();
  const std::unique_ptr<io::Reader> reader = arguments.files.open(arguments.file, runner.notes, rereads, arguments.by);
  arguments.files.note_unmatched(runner.notes);
  StatsReport report{.detected = reader->description(),
                     .axes = runner.settings.selection.axes.value_or(Shape()),
                     .q = q,
                     .ddof = runner.settings.options.ddof};
  std::vector<std::size_t> places;  // of each row's histogram
  if (has_axes) {
    report.rows = stats_along(*reader, q, runner);
    for (StatsRow& row : report.rows) row.not_finite = record(report, row.entry, row.not_finite);
  } else if (reader->keys) {
    report.rows = stats_by(*reader, *reader->keys, q, runner,
                           [&](const io::Entry& entry, NotFinite counts) { record(report, entry, counts); });
  } else if (arguments.all) {
    add_all(report, *reader, runner);
    places.push_back(0);
    if (!q.empty()) report.rows[0].quantiles = quantiles_of_all(*reader, report.rows[0].entry, q, runner);
  } else {
    require_supported(*reader);
    report.rows.reserve(reader->entries.size());
    reduce_each(*reader, runner, std::nullopt, [&](std::size_t i, const Reducer& reducer) {
      const io::Entry& entry = reader->entries[i];
      report.rows.push_back(
          {.entry = entry, .summary = reducer.summary(), .not_finite = record(report, entry, reducer.not_finite())});
      places.push_back(i);
    });
    if (!q.empty()) add_quantiles(report, *reader, runner);
  }
  if (arguments.histogram) {
    std::vector<Histogram> histograms = histograms_of(*reader, runner, arguments.all);
    for (std::size_t i = 0; i < places.size(); ++i) report.rows[i].histogram = std::move(histograms[places[i]]);
  }
  for (const io::Entry& entry : reader->entries) {
    if (!entry.type) report.unsupported.push_back(entry);
  }
  return report;
}

Status run(Arguments& arguments) {
  const StatsReport found = compute(arguments);
  const std::vector<std::string>& notes = arguments.runner.notes.report();
  arguments.runner.json ? found.print_as_json(notes) : found.print_as_table();
  if (!arguments.fail_on_nonfinite || found.not_finite.empty()) return Status::done;
  for (const auto& [name, counts] : found.not_finite) {
    report(fmt::format("not finite: \"{}\" has {} NaN{} and {} infinit{}", name, counts.nans,
                       counts.nans == 1 ? "" : "s", counts.infinities, counts.infinities == 1 ? "y" : "ies"));
  }
  return Status::different;
}

}  // namespace

void add_stats(const Command& vexact) {
  const Command command = vexact.subcommand("stats", "Print the statistics of each array or numeric column",
                                            R"(  vexact stats data.npy --device cuda
  vexact stats checkpoint/ --all --fail-on-nonfinite
  vexact stats matrix.npy --axis 0
  vexact stats penguins.csv:mass --by species
  vexact stats latency.csv --quantiles 0.5,0.99
  vexact stats weather.csv:rain --missing -99 --ddof 1 --histogram)");
  const auto arguments = std::make_shared<Arguments>();
  command.option("FILE", &arguments->file, file_help);
  command.option("--all", &arguments->all, all_help);
  command.option("--by COLUMN", &arguments->by, "A row for each value of this column, which may be text");
  command.option("--quantiles Q", &arguments->quantiles, "Add these quantiles, each from 0 to 1: 0.5,0.99");
  command.option("--histogram", &arguments->histogram, "Draw each distribution");
  command.option("--fail-on-nonfinite", &arguments->fail_on_nonfinite,
                 "Exit with 1, and name the arrays, if any has a NaN or an infinity");
  arguments->runner.declare_axis(command);
  arguments->runner.declare_reductions(command);
  arguments->runner.declare_ddof(command);
  arguments->runner.declare_running(command);
  arguments->files.declare(command);
  command.action([arguments] { return run(*arguments); });
}

}  // namespace vexact::cli
