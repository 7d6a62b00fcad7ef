#pragma once

// Runs expressions over host arrays on the chosen device, a chunk at a time if they do not fit.

#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "common.hpp"
#include "core/steps.hpp"
#include "engine/chunks.hpp"
#include "notes.hpp"
#include "progress.hpp"
#include "vexact/detail/engine.hpp"
#include "vexact/error.hpp"

namespace vexact::cli {

using detail::Array;
using detail::Chunk;
using detail::Graph;
using detail::Reduction;
using detail::Scalar;
using detail::Shape;
using detail::Type;

struct RunnerOptions : Common {
  std::optional<std::int64_t> chunk_bytes;
  std::optional<std::string> as;
  std::vector<std::string> axes;
  std::int64_t ddof = 0;
  bool skip_nan = false;
  /// The runner's, which outlast it.
  Notes notes;

  /// The common options, --strict and --chunk-bytes.
  void declare_running(const Command& command);
  /// --as and --skip-nan.
  void declare_reductions(const Command& command);
  void declare_ddof(const Command& command);
  void declare_axis(const Command& command);
};

/// All that bears on a reduction besides its operands.
struct Settings {
  detail::Selection selection{};
  std::optional<Type> as = std::nullopt;
  Options options{};
};

/// Shows progress for as long as it lives, so results are printed after it is gone.
class Runner {
 public:
  using Body = std::function<void(const Chunk&)>;
  using Formula = std::function<Graph(std::span<const Graph> rows, std::span<const Graph> whole)>;
  using Sliced = std::function<Graph(const Graph& x, const detail::Selection&)>;

  explicit Runner(RunnerOptions& given);

  Device device;
  /// As the command line gives them.
  Settings settings;
  Notes& notes;
  Progress progress;

  [[nodiscard]] int threads() const { return settings.options.threads; }
  /// Whether they make one chunk.
  [[nodiscard]] bool fits(std::span<const Graph> expressions) const;
  /// Starts the progress bar anew, for one pass over these.
  void expect(std::span<const Graph> expressions);

  /// Makes at least one call. The chunks follow in C order, and each has at most `most` elements.
  void for_each_chunk(std::span<const Graph> expressions, const Body& body,
                      std::int64_t most = std::numeric_limits<std::int64_t>::max());

  /// One result, with the same bits for any size of chunk. The selection has at most a condition.
  Scalar reduce(Reduction reduction, std::span<const Graph> operands, const Settings& how);
  /// A dense host array of results for each reduction, all from one pass. Chunks are cut along the axes that are kept,
  /// so it throws if the elements of one result are more than the device may hold. Work by groups is not cut.
  std::vector<Graph> reduce_along(std::span<const Reduction> reductions, std::span<const Graph> operands,
                                  const Settings& how);
  /// A dense host array of a formula over rows, which lie along these axes of `data`. It gives one result for each row,
  /// or keeps the other axes in their places, perhaps after a new one. Chunks are whole rows, and each has all of the
  /// `whole` operands. If those and one row do not fit the device, the CPU does the work.
  Graph over_rows(std::span<const Graph> data, const Shape& axes, std::span<const Graph> whole, const Formula& formula);
  /// The same of work that takes axes and a condition. With no axes, all of `x` is one row.
  Graph over_slices(const Graph& x, const detail::Selection& selection, const Sliced& work);
  /// Evaluates expressions of one shape, on the device, into contiguous host arrays of their types, and waits.
  void fetch(std::span<const Array> destinations, std::span<const Graph> values) const {
    fetch(device, destinations, values);
  }
  /// A host expression, which may have a `take` in it, as a new dense array of a shape that it broadcasts to.
  [[nodiscard]] Graph on_host(const Graph& expression, std::span<const std::int64_t> shape) const;

 private:
  void run(const detail::Chunks& chunks, Device on, std::int64_t most, const Body& body);
  /// Calls `body` with each of the operands whole on a device, after those that are `placed`.
  void place(Device on, std::span<const Graph> operands, const std::function<void(std::span<const Graph>)>& body,
             std::vector<Graph> placed = {}) const;
  /// For work that cannot be cut. If it does not fit the device, the CPU does it, which gives the same bits.
  void reduce_uncut(std::span<const Reduction> reductions, std::span<const Graph> operands, const Settings& how,
                    std::span<const Graph> results) const;
  void fetch(Device from, std::span<const Array> destinations, std::span<const Graph> values) const;
  /// The same of one expression, into a host array with any strides.
  void fetch_box(Device from, const Graph& box, const Graph& value) const;

  /// The most bytes that may be on the device at once, and the most of a chunk when there is a choice.
  std::int64_t capacity_;
  std::int64_t chunk_bytes_;
};

/// The elements of a dense array.
inline Array elements_of(const Graph& dense) { return dense.flat().value_or(Array()); }

using detail::step;

}  // namespace vexact::cli
