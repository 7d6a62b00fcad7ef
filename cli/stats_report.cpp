#include "stats_report.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>

#include "files.hpp"
#include "format.hpp"
#include "io/utf8.hpp"
#include "stats_along.hpp"
#include "terminal.hpp"

namespace vexact::cli {

namespace {

/// How many results each statistic has.
std::int64_t places_of(const StatsRow& row) { return row.along.empty() ? 1 : row.along.front().size(); }

/// One of each of `statistics`, and then of each quantile.
std::vector<std::optional<Scalar>> results_of(const StatsRow& row, std::int64_t place) {
  const std::vector<Graph>& along = row.along;
  const auto index = [](std::optional<std::int64_t> i) { return i ? std::optional(Scalar::of(*i)) : std::nullopt; };
  const detail::Summary& s = row.summary;
  std::vector<std::optional<Scalar>> found{index(s.count), index(s.skipped), s.sum,          s.mean,
                                           s.variance,     s.stdev,          s.norm,         s.min,
                                           s.max,          index(s.argmin),  index(s.argmax)};
  for (std::size_t i = 0; i < along.size(); ++i) found[i] = io::element_of(elements_of(along[i]), place);
  for (std::int64_t i = place; i < std::ssize(row.quantiles); i += places_of(row)) found.emplace_back(row.quantiles[i]);
  // The few digits that tell 16-bit floats apart could put the largest below the mean.
  const Type rounded = along.empty() ? s.mean.type : along[2].type();
  for (std::optional<Scalar>& value : found) {
    if (value && is_half(value->type) && !is_half(rounded)) value = value->cast(rounded);
  }
  return found;
}

Json::Members identity_of(const io::Entry& entry) {
  return {{"name", entry.name}, {"dtype", entry.dtype()}, {"shape", entry.shape}};
}

void add_results(Json::Members& members, const StatsRow& row, std::span<const double> q) {
  std::vector<std::vector<std::optional<Scalar>>> values(statistics.size() + q.size());
  for (std::int64_t place = 0; place < places_of(row); ++place) {
    const std::vector<std::optional<Scalar>> found = results_of(row, place);
    for (std::size_t i = 0; i < found.size(); ++i) values[i].push_back(found[i]);
  }
  const Shape shape = row.along.empty() ? Shape() : Shape(row.along[0].shape().begin(), row.along[0].shape().end());
  for (std::size_t i = 0; i < statistics.size(); ++i) {
    members.emplace_back(detail::name_of(statistics[i]), shape.empty()
                                                             ? Json(values[i].front())
                                                             : Json::object({{"value", values[i]}, {"shape", shape}}));
  }
  std::vector<Json> quantiles;
  for (std::size_t i = 0; i < q.size(); ++i) {
    const auto& found = values[statistics.size() + i];
    quantiles.push_back(shape.empty() ? Json::object({{"q", q[i]}, {"value", found.front()}})
                                      : Json::object({{"q", q[i]}, {"value", found}, {"shape", shape}}));
  }
  if (!q.empty()) members.emplace_back("quantiles", quantiles);
}

/// The elements of one result, as NumPy would pick them: "x[2, :]".
std::string slice_name(const io::Entry& entry, const Shape& axes, std::int64_t place) {
  const std::int64_t rank = std::ssize(entry.shape);
  Shape kept = entry.shape;
  for (const std::int64_t axis : axes) kept[(axis + rank) % rank] = 1;
  std::vector<std::string> indices;
  for (const std::int64_t index : detail::position_at(kept, place)) indices.push_back(std::to_string(index));
  for (const std::int64_t axis : axes) indices[(axis + rank) % rank] = ":";
  return fmt::format("{}[{}]", entry.name, fmt::join(indices, ", "));
}

std::string text_of(const GroupName& name) {
  const auto* number = std::get_if<Scalar>(&name);
  return number != nullptr ? to_text(*number) : std::get<std::string>(name);
}

}  // namespace

void StatsReport::print_as_json(const std::vector<std::string>& notes) const {
  std::vector<Json> arrays;
  for (const StatsRow& row : rows) {
    Json::Members members = identity_of(row.entry);
    if (row.group) {
      members.emplace(members.begin() + 1, "group",
                      std::visit([](const auto& name) { return Json(name); }, *row.group));
    }
    add_results(members, row, q);
    members.emplace_back("nans", row.not_finite.nans);
    members.emplace_back("infinities", row.not_finite.infinities);
    for (const auto& [key, location] : {std::pair("argmin", argmin), std::pair("argmax", argmax)}) {
      if (!location) continue;
      members.emplace_back(std::string(key) + "_name", location->name);
      members.emplace_back(std::string(key) + "_index", location->index);
    }
    if (const auto& h = row.histogram) {
      members.emplace_back("histogram",
                           Json::object({{"edges", h->edges}, {"counts", h->counts}, {"not_finite", h->others}}));
    }
    arrays.push_back(Json::object(members));
  }
  std::vector<Json> others;
  others.reserve(unsupported.size());
  for (const io::Entry& entry : unsupported) others.push_back(Json::object(identity_of(entry)));
  std::vector<std::string> names;
  names.reserve(not_finite.size());
  for (const auto& [name, counts] : not_finite) names.push_back(name);
  print_json({{"arrays", arrays},
              {"nonfinite", names},
              {"unsupported", others},
              {"ddof", ddof},
              {"detected", detected.empty() ? std::nullopt : std::optional(detected)}},
             notes);
}

void StatsReport::print_as_table() const {
  std::vector<std::vector<std::string>> cells{{"name", "dtype", "shape"}};
  const bool has_groups = !rows.empty() && rows.front().group;
  if (has_groups) cells.front().emplace(cells.front().begin() + 1, "group");
  for (const Reduction statistic : statistics) cells.front().emplace_back(detail::name_of(statistic));
  for (const double each : q) cells.front().push_back('q' + to_text(Scalar::of(each)));
  // They are counted for whole arrays, not for slices.
  if (axes.empty()) cells.front().insert(cells.front().end(), {"nans", "infinities"});
  for (const StatsRow& row : rows) {
    for (std::int64_t place = 0; place < places_of(row); ++place) {
      const std::string name = axes.empty() ? row.entry.name : slice_name(row.entry, axes, place);
      cells.push_back({name, row.entry.dtype(), io::to_text(row.entry.shape)});
      if (const auto& group = row.group) cells.back().insert(cells.back().begin() + 1, text_of(*group));
      for (const auto& value : results_of(row, place)) cells.back().push_back(value ? to_text(*value) : "-");
      if (!axes.empty()) continue;
      cells.back().push_back(std::to_string(row.not_finite.nans));
      cells.back().push_back(std::to_string(row.not_finite.infinities));
    }
  }
  std::string text = (has_groups ? table(cells, 4, 2) : table(cells, 3)) + '\n';
  for (const auto& [key, location] : {std::pair("min", argmin), std::pair("max", argmax)}) {
    if (location)
      text += io::printable(
                  fmt::format("{} at {}{}", key, location->name, position_text(location->shape, location->index))) +
              '\n';
  }
  text += styled(Style::dim, fmt::format("ddof {}{}{}", ddof, detected.empty() ? "" : "; ", detected)) + '\n';
  std::map<std::string, std::vector<io::Entry>> by_reason;
  for (const io::Entry& entry : unsupported) by_reason[why_unsupported(entry)].push_back(entry);
  for (const auto& [reason, entries] : by_reason)
    text += styled(Style::dim, io::names_of(entries) + ": " + reason) + '\n';
  for (const StatsRow& row : rows) {
    if (row.histogram) text += '\n' + styled(Style::bold, row.entry.name) + '\n' + row.histogram->chart();
  }
  print(text);
}

}  // namespace vexact::cli
