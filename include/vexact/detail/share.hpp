#pragma once

// One process's part in a reduction over many. It knows nothing of MPI, so the library need not link any.

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "vexact/array_accumulator.hpp"

namespace vexact::detail {

/// An accumulator's bytes, or the error that stood in their way.
using Share = std::array<std::byte, 1728>;

/// Never throws, so that a process with bad input still takes part. No reduction means `stats`.
VEXACT_API Share make_share(std::optional<Reduction> reduction, const std::function<std::vector<Graph>()>& operands,
                            const Options& options, int rank, const Graph* where = nullptr) noexcept;
/// The same for all of an accumulator.
VEXACT_API Share make_share(const std::function<const Accumulator&()>& accumulator, int rank) noexcept;
/// Leaves the result in `later`. The earlier error wins.
VEXACT_API void merge_shares(const Share& earlier, Share& later) noexcept;
/// Throws the share's error, if it has one. The result of `max_abs_diff` is the accumulator's maximum.
VEXACT_API Accumulator open_share(const Share& share);

enum class Combine : std::uint8_t { sum, max };

/// The processes that many sums are spread over. A call below combines twice. What its function throws on one rank,
/// it throws on all.
struct Ranks {
  int rank;
  int count;
  /// An all-reduce in place, of adjacent i64s. A maximum is always of a few on the host.
  std::function<void(const Array& words, Combine how)> combine;
  /// Where the words of a sum must be.
  Device device = Device::cpu();
};

/// One rank's arguments of a reduction along axes.
struct Along {
  Graph x;
  Selection selection;
  /// A float type, or absent for the default.
  std::optional<Type> as = std::nullopt;
  Options options = {};
};

/// The `sum` or `mean` of all ranks' elements, as a new array in C order, on the device of this rank's.
VEXACT_API Graph reduce_along(Reduction reduction, const std::function<Along()>& arguments, const Ranks& ranks);
/// Leaves the sums of all ranks in each one's accumulator. Errors begin with `name`.
VEXACT_API void all_reduce(const std::function<ArrayAccumulator&()>& accumulator, const Ranks& ranks,
                           const RunOptions& options, std::string_view name = "mpi::all_reduce");

}  // namespace vexact::detail
