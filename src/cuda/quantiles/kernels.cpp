#include "core/quantiles/kernels.hpp"

#include <optional>

#include "cuda/backend.hpp"
#include "cuda/kernels/quantiles_launch.hpp"
#include "cuda/quantiles/algorithms.hpp"
#include "cuda/quantiles/tuning.hpp"
#include "cuda/runtime.hpp"

namespace vexact::detail::cuda {
namespace {

/// A block counts in 32 bits.
constexpr i64 most_for_block = i64{1} << 31;

int power_of_two_from(i64 count) { return static_cast<int>(std::bit_ceil(static_cast<u64>(count))); }

/// How many of its wide type's lowest bits no element has set. No type has more digits than it has bits.
int unused_bits(Type own, Type wide) {
  if (own == wide || !is_float(wide)) return 0;
  return format_of(wide).fraction_bits - (has_format(own) ? format_of(own).fraction_bits : 8 * size_of(own) - 1);
}

void enqueue_sorting(const Request& request, const Source& source, QuantileLaunch launch) {
  const int places = power_of_two_from(request.finish.length);
  const int most = tuning::sorted_bytes / size_of(request.x_wide);
  const int held =
      lesser(places, request.planned().by_columns ? most : greater_of(tuning::keys_along_row, places / warp_threads));
  launch.common.team_bits = bits_of_team(places / held);
  Kernel(source, quantiles_by_sorting(held), request.device)
      .enqueue(divide_up(launch.common.results, team_block_threads >> launch.common.team_bits), 1, launch,
               request.run.stream);
}

void enqueue_digits(const Request& request, const Source& source, QuantileLaunch launch) {
  const Stream stream = request.run.stream;
  const int targets = 2 * power_of_two_from(launch.count);
  const i64 results = launch.common.results;
  const i64 wave = i64{properties(request.device).multiprocessors} * Algorithm().resident / digit_threads;
  const i64 blocks = greater_of(lesser(wave / results, source.turns(digit_threads) / tuning::turns_for_digits),
                                divide_up(request.finish.length, most_for_block));
  const bool shared = blocks >= tuning::fewest_sharing_blocks || request.finish.length > most_for_block;
  const Kernel kernel(source, quantiles_by_digits(targets, shared), request.device);
  if (!shared) return kernel.enqueue(results, 1, launch, stream);

  const StreamBuffer scratch(results * (sizeof(Narrowed) + blocks * sizeof(Kept)), request.device, stream);
  launch.narrowed = static_cast<Narrowed*>(scratch.data());
  launch.kept = reinterpret_cast<Kept*>(launch.narrowed + results);
  clear(launch.narrowed, results * sizeof(Narrowed), stream);
  launch.open_bits = 8 * size_of(request.x_wide);
  for (int bits = digit_bits; launch.open_bits > launch.unused_bits; bits = bits_for_pass(targets)) {
    kernel.enqueue(results, blocks, launch, stream);
    launch.open_bits -= bits;
  }
}

class Kernels final : public QuantileKernels {
 public:
  void select(const Request& request, const Quantiles& wanted) const override {
    const DeviceScope scope(request.device);
    const Source source(request, false);
    QuantileLaunch launch{};
    launch.common.sweep = source.sweep(digit_threads);
    launch.common.results = request.results();
    launch.common.outputs.each[0] = {
        request.planned().outputs[0].data, {Reduction::mean, wanted.type}, static_cast<u8>(size_of(wanted.type))};
    launch.unused_bits = unused_bits(request.x_type, request.x_wide);
    const bool is_short = request.finish.length <= warp_threads * tuning::sorted_bytes / size_of(request.x_wide);
    for (std::size_t first = 0; first < wanted.q.size(); first += most_quantiles) {
      launch.count = static_cast<int>(lesser<std::size_t>(wanted.q.size() - first, most_quantiles));
      for (int i = 0; i < most_quantiles; ++i) {
        launch.q[i] = wanted.q[first + lesser(i, launch.count - 1)];
        launch.offsets[i] = wanted.offsets[first + lesser(i, launch.count - 1)];
      }
      (is_short ? enqueue_sorting : enqueue_digits)(request, source, launch);
    }
  }
};

}  // namespace

Algorithm quantiles_by_sorting(int held) {
  return {Text().add("BySorting<", held, ">").text, "quantiles_by_sorting", team_block_threads, 768, "QuantileLaunch"};
}

Algorithm quantiles_by_digits(int targets, bool shared) {
  return {.type = Text().add("ByDigits<", targets, ", ", shared, ">").text,
          .file = "quantiles_by_digits",
          .threads = digit_threads,
          .launch = "QuantileLaunch"};
}

const QuantileKernels& quantile_kernels() {
  static constexpr Kernels instance;
  return instance;
}

}  // namespace vexact::detail::cuda
