#include "runner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <memory>
#include <numeric>

#include "core/float_environment.hpp"
#include "core/work.hpp"
#include "engine/assign.hpp"
#include "io/shape.hpp"
#include "keywords.hpp"
#include "vexact/accumulator.hpp"
#include "vexact/error.hpp"

namespace vexact::cli {

using detail::Chunks;

namespace {

/// Few arrays are larger, so most take the faster one-shot path; and the progress bar still moves on those that are.
constexpr std::int64_t usual_chunk_bytes = std::int64_t{2} << 30;
/// The results of a chunk are on the device too, and for short rows they outweigh the data.
constexpr std::int64_t most_results = std::int64_t{1} << 22;

Settings settings_of(const RunnerOptions& given) {
  Settings settings{
      .options = {.ddof = given.ddof, .skip_nan = given.skip_nan, .threads = given.run_options().threads}};
  if (given.as) settings.as = result_type_from("--as", *given.as);
  for (const std::string& text : given.axes) {
    if (!settings.selection.axes) settings.selection.axes.emplace();
    std::ranges::copy(axes_from("--axis", text), std::back_inserter(*settings.selection.axes));
  }
  return settings;
}

/// The operands, and then the condition if there is one.
std::vector<Graph> with_condition(std::span<const Graph> operands, const Settings& how) {
  std::vector<Graph> all(operands.begin(), operands.end());
  if (how.selection.where) all.push_back(*how.selection.where);
  return all;
}

Graph new_array(std::span<const std::int64_t> shape, Type type, Device device) {
  const std::shared_ptr<void> memory =
      detail::allocate(detail::element_count(shape), type, device, detail::Memory::ordinary, "the result");
  return Graph::dense(memory.get(), type, device, shape, memory);
}

Graph new_array(const Graph& like, Device device) { return new_array(like.shape(), like.type(), device); }

std::vector<Graph> lazy_results(std::span<const Reduction> reductions, std::span<const Graph> operands,
                                const Settings& how) {
  std::vector<Graph> values;
  for (const Reduction reduction : reductions) {
    values.push_back(Graph::reduce(reduction, operands, how.selection, how.as, how.options));
  }
  return values;
}

/// The same of a chunk that was cut from `with_condition`.
std::vector<Graph> lazy_results(std::span<const Reduction> reductions, const Chunk& chunk, Settings how) {
  if (how.selection.where) how.selection.where = chunk.expressions.back();
  return lazy_results(
      reductions, std::span(chunk.expressions).first(chunk.expressions.size() - (how.selection.where ? 1 : 0)), how);
}

std::vector<Graph> room_for(std::span<const Reduction> reductions, std::span<const Graph> operands,
                            const Settings& how) {
  std::vector<Graph> results = lazy_results(reductions, operands, how);
  for (Graph& result : results) result = new_array(result, Device::cpu());
  return results;
}

/// `assign`, but that errors do not begin with its name, which the user never wrote.
void write(std::span<const Graph> outputs, std::span<const Graph> values, int threads) {
  const detail::FloatEnvironment environment;
  detail::assign_unnamed(outputs, values, {.threads = threads});
}

detail::i128 bytes_of(const Chunks& chunks) { return detail::i128{chunks.places()} * chunks.place_bytes(); }

detail::i128 bytes_of(std::span<const Graph> operands) {
  detail::i128 bytes = 0;
  for (const Graph& operand : operands) bytes += bytes_of(Chunks(std::span(&operand, 1)));
  return bytes;
}

Shape every_axis(std::span<const std::int64_t> shape) {
  Shape axes(shape.size());
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

/// The part of a dense host array that has this shape and begins at that corner.
Graph box_in(const Graph& dense, const Shape& corner, std::span<const std::int64_t> shape) {
  std::vector<detail::Axis> axes = detail::dense_axes(dense.shape());
  std::int64_t offset = 0;
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    offset += corner[axis] * axes[axis].stride;
    axes[axis].size = shape[axis];
  }
  return Graph::shaped(io::slice_of(elements_of(dense), offset, 1).data, dense.type(), Device::cpu(), axes);
}

}  // namespace

void RunnerOptions::declare_running(const Command& command) {
  declare(command);
  notes.declare(command);
  command.option("--chunk-bytes N", &chunk_bytes, "The most data to put on the device at once; results do not change");
}

void RunnerOptions::declare_reductions(const Command& command) {
  command.option("--as TYPE", &as, "Round results to f16, bf16, f32 or f64");
  command.option("--skip-nan", &skip_nan, "Treat NaNs as absent");
}

void RunnerOptions::declare_ddof(const Command& command) {
  command.option("--ddof N", &ddof, "Variance and stdev divide by n - N; the default is 0");
}

void RunnerOptions::declare_axis(const Command& command) {
  command.option("--axis N", &axes, "Reduce along this axis, or these: 0,2. The last is -1");
}

Runner::Runner(RunnerOptions& given)
    : device(given.device()),
      settings(settings_of(given)),
      notes(given.notes),
      // Half is left for the library's scratch and for other programs.
      capacity_(given.chunk_bytes.value_or(device.is_cuda() ? device.free_memory() / 2 : detail::largest_i64)),
      chunk_bytes_(given.chunk_bytes.value_or(std::min(usual_chunk_bytes, capacity_))) {}

bool Runner::fits(std::span<const Graph> expressions) const {
  const Chunks chunks(expressions);
  return chunks.places() <= std::max<std::int64_t>(1, chunk_bytes_ / chunks.place_bytes());
}

void Runner::expect(std::span<const Graph> expressions) {
  const Chunks chunks(expressions);
  progress.update(0, static_cast<std::size_t>(chunks.places()) * static_cast<std::size_t>(chunks.place_bytes()));
}

void Runner::run(const Chunks& chunks, Device on, std::int64_t most, const Body& body) {
  chunks.for_each(on, std::max<std::int64_t>(most, 1), threads(), [&](const Chunk& chunk) {
    body(chunk);
    if (chunk.first + chunk.count < chunks.places()) {
      progress.advance(static_cast<std::size_t>(chunk.count * chunks.place_bytes()));
    }
  });
}

void Runner::for_each_chunk(std::span<const Graph> expressions, const Body& body, std::int64_t most) {
  const Chunks chunks(expressions);
  run(chunks, device, std::min(most, chunk_bytes_ / chunks.place_bytes()), body);
}

Scalar Runner::reduce(Reduction reduction, std::span<const Graph> operands, const Settings& how) {
  if (detail::is_paired(detail::work_for(reduction))) {
    const std::vector<Graph> results = room_for(std::span(&reduction, 1), operands, how);
    reduce_uncut(std::span(&reduction, 1), operands, how, results);
    return io::element_of(elements_of(results.front()), 0);
  }
  const std::vector<Graph> all = with_condition(operands, how);
  const bool one_shot = fits(all);
  const bool is_distance = reduction == Reduction::max_abs_diff;
  Scalar result;
  Accumulator sums;
  for_each_chunk(all, [&](const Chunk& chunk) {
    const std::span parts(chunk.expressions.data(), operands.size());
    const Graph* where = how.selection.where ? &chunk.expressions.back() : nullptr;
    if (!one_shot && !is_distance) return detail::accumulate(sums, parts, how.options, where);
    result = detail::reduce(reduction, parts, how.as, how.options, where);
    // The largest distance is the largest of the chunks' largest.
    if (!one_shot) detail::accumulate(sums, std::array{Graph(Array{&result.bits, 1, 1, result.type})}, {});
  });
  return one_shot ? result : detail::reduce(is_distance ? Reduction::max : reduction, sums, how.as, how.options.ddof);
}

std::vector<Graph> Runner::reduce_along(std::span<const Reduction> reductions, std::span<const Graph> operands,
                                        const Settings& how) {
  std::vector<Graph> results = room_for(reductions, operands, how);
  if (how.selection.groups) {
    reduce_uncut(reductions, operands, how, results);
    return results;
  }
  const std::vector<Graph> all = with_condition(operands, how);
  const Chunks chunks(all, how.selection.axes.value_or(every_axis(detail::common_shape(all).value_or(Shape()))));
  if (chunks.places() == 0) return results;
  if (chunks.place_bytes() > capacity_) {
    throw ValueError(fmt::format("each result needs {} bytes on {} at once, and the limit is {}; raise --chunk-bytes{}",
                                 chunks.place_bytes(), device.name(), capacity_,
                                 device.is_cuda() ? ", or use --device cpu" : ""));
  }
  // Chunks of columns each cross the whole file, so there are as few as the device allows.
  run(chunks, device, std::min(most_results, capacity_ / chunks.place_bytes()), [&](const Chunk& chunk) {
    std::vector<Array> destinations;
    destinations.reserve(results.size());
    for (const Graph& result : results)
      destinations.push_back(io::slice_of(elements_of(result), chunk.first, chunk.count));
    fetch(destinations, lazy_results(reductions, chunk, how));
  });
  return results;
}

Graph Runner::over_rows(std::span<const Graph> data, const Shape& axes, std::span<const Graph> whole,
                        const Formula& formula) {
  Graph result = new_array(formula(data, whole), Device::cpu());
  if (result.size() == 0) return result;
  expect(data);
  const Chunks rows(data, axes);
  const std::span<const std::int64_t> shape = data.front().shape();
  Shape places(shape.begin(), shape.end());
  for (const std::size_t axis : detail::places_of(axes, shape)) places[axis] = 1;
  if (result.shape().size() > places.size()) places.insert(places.begin(), 1);
  const std::int64_t row_results = result.size() / rows.places();
  const detail::i128 row_bytes =
      detail::i128{rows.place_bytes()} + detail::i128{row_results} * detail::size_of(result.type());
  const detail::i128 room = capacity_ - bytes_of(whole);
  const Device chosen = row_bytes <= room ? device : Device::cpu();
  // What does not fit is left where it is, and so need not be cut.
  const auto most = row_bytes <= room ? static_cast<std::int64_t>(room / row_bytes) : most_results;
  place(chosen, whole, [&](std::span<const Graph> placed) {
    run(rows, chosen, std::min(most_results, most), [&](const Chunk& chunk) {
      const Graph value = formula(chunk.expressions, placed);
      if (row_results == 1 || rows.places() == 1) {
        fetch(chosen, std::array{io::slice_of(elements_of(result), chunk.first, value.size())}, std::span(&value, 1));
      } else {
        fetch_box(chosen, box_in(result, detail::position_at(places, chunk.first), value.shape()), value);
      }
    });
  });
  return result;
}

Graph Runner::over_slices(const Graph& x, const detail::Selection& selection, const Sliced& work) {
  return over_rows(with_condition(std::span(&x, 1), {selection}), selection.axes.value_or(every_axis(x.shape())), {},
                   [&](std::span<const Graph> rows, std::span<const Graph> /*whole*/) {
                     detail::Selection own = selection;
                     if (own.where) own.where = rows.back();
                     return work(rows.front(), own);
                   });
}

void Runner::place(Device on, std::span<const Graph> operands, const std::function<void(std::span<const Graph>)>& body,
                   std::vector<Graph> placed) const {
  if (operands.empty()) return body(placed);
  Chunks(operands.first(1)).for_each(on, detail::largest_i64, threads(), [&](const Chunk& chunk) {
    placed.push_back(chunk.expressions.front());
    place(on, operands.subspan(1), body, placed);
  });
}

void Runner::reduce_uncut(std::span<const Reduction> reductions, std::span<const Graph> operands, const Settings& how,
                          std::span<const Graph> results) const {
  const Chunks data(with_condition(operands, how));
  std::vector<Graph> integers;
  if (const auto& groups = how.selection.groups; groups && groups->form != detail::Grouping::Form::window)
    integers.push_back(groups->integers);
  detail::i128 bytes = bytes_of(data) + bytes_of(integers);
  std::vector<Array> destinations;
  for (const Graph& result : results) {
    destinations.push_back(elements_of(result));
    bytes += io::bytes_in(destinations.back()).size();
  }
  const Device chosen = bytes <= capacity_ ? device : Device::cpu();
  data.for_each(chosen, detail::largest_i64, threads(), [&](const Chunk& chunk) {
    place(chosen, integers, [&](std::span<const Graph> placed) {
      Settings there = how;
      if (there.selection.groups && !placed.empty()) there.selection.groups->integers = placed.front();
      fetch(chosen, destinations, lazy_results(reductions, chunk, there));
    });
  });
}

Graph Runner::on_host(const Graph& expression, std::span<const std::int64_t> shape) const {
  Graph array = new_array(shape, expression.type(), Device::cpu());
  write(std::span(&array, 1), std::span(&expression, 1), threads());
  return array;
}

void Runner::fetch(Device from, std::span<const Array> destinations, std::span<const Graph> values) const {
  std::vector<Graph> outputs;
  outputs.reserve(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    outputs.push_back(from.is_cuda() ? new_array(values[i], from)
                                     : Graph::dense(destinations[i].data, values[i].type(), from, values[i].shape()));
  }
  write(outputs, values, threads());
  for (std::size_t i = 0; from.is_cuda() && i < values.size(); ++i) {
    detail::copy(destinations[i], elements_of(outputs[i]), {.threads = threads()});
  }
  from.synchronize();
}

void Runner::fetch_box(Device from, const Graph& box, const Graph& value) const {
  if (!from.is_cuda()) return write(std::span(&box, 1), std::span(&value, 1), threads());
  const bool is_dense = box.flat() && elements_of(box).stride == 1;
  const Graph dense = is_dense ? box : new_array(value, Device::cpu());
  fetch(from, std::array{elements_of(dense)}, std::span(&value, 1));
  if (!is_dense) write(std::span(&box, 1), std::span(&dense, 1), threads());
}

}  // namespace vexact::cli
