#pragma once

// The first pass over running sums. A team of lanes runs through a band of one series, from the total of the bands
// before it. Any order of addition keeps a bracket true, so the bits do not depend on how the series was cut.

#include "cuda/kernels/bands.cuh"

namespace vexact::detail::cuda {

template <int Lanes, int Packs, class Source>
class ByPrefixes {
  using X = typename Source::X;
  using Own = Band<Lanes, Packs, Source>;
  /// For the terms of one turn.
  using Bracket = Choose<same_type<X, f32>, PlainBracket, HeadedBracket>;
  static constexpr int width = Source::width;
  static constexpr int count = Packs * width;
  static constexpr Type type = Source::only_output().wanted.type;
  using Word = OutputWord<Source>;
  using Terms = typename Own::template Part<X>;
  using Results = typename Own::template Part<Word>;

 public:
  static VEXACT_DEVICE void run(const Source& source, const PrefixesLaunch& launch) {
    if (thread_in_grid() / Lanes >= launch.bands.count) return;
    const Parts::One own = launch.bands.at(thread_in_grid() / Lanes);
    const Own band(source, launch, own);
    Word* const output =
        global_pointer<Word>(reinterpret_cast<u64>(launch.outputs.each[0].data)) + band.result(0).offset;
    Carry carry = carry_into(launch, own);
#pragma unroll 1
    for (i64 turn = band.first; turn < band.end; turn += Own::turn_length) {
      Terms terms = band.read(turn);
      Own::template exchange<true>(terms);
      const Scanned<Bracket> sums = scan_lanes<Lanes>(sum_of(terms));
      Carry before = carry;
      carry.merge(sums.all);
      if (!sums.all.enclosure().holds()) {
        Specials specials;
#pragma unroll
        for (int k = 0; k < count; ++k) specials.kinds |= special::kind_of(terms[k]);
        const Scanned<Specials> met = scan_lanes<Lanes>(specials);
        before.specials.merge(met.before);
        carry.specials.merge(met.all);
      }

      Results results;
      bool in_doubt = false;
      if (!round_quickly(before, sums.before, terms, results)) {
        before.merge(sums.before);
        const Rounded rounded = round_carefully(launch, own.series, turn + threadIdx.x % Lanes * count, before, terms);
        results = rounded.results;
        in_doubt = rounded.in_doubt;
      }
      // A bracket that fails a whole warp will fail the rest of the band too.
      if (Lanes == warp_threads && __all_sync(~0U, in_doubt) != 0) {
        return note_doubts(launch.doubts, own.series, greater_of<i64>(turn, 0), band.end);
      }
      Own::template exchange<false>(results);
      write(band, output, launch.output_stride, turn, results);
    }
  }

 private:
  static VEXACT_DEVICE void write(const Own& band, Word* output, i64 stride, i64 turn, Results& results) {
    using Packed = Pack<Word, width>;
    const bool in_packs = width == 1 || (stride == 1 && reinterpret_cast<u64>(output + turn) % alignof(Packed) == 0);
    if (in_packs && band.holds(turn, Own::turn_length)) {
#pragma unroll
      for (int i = 0; i < Packs; ++i) {
        *reinterpret_cast<Packed*>(output + Own::place_of(turn, i) * (width == 1 ? stride : 1)) = results.packs[i];
      }
      return;
    }
#pragma unroll
    for (int k = 0; k < count; ++k) {
      const i64 place = Own::place_of(turn, k / width) + k % width;
      if (band.holds(place, 1)) output[place * stride] = results[k];
    }
  }

  static VEXACT_DEVICE Carry carry_into(const PrefixesLaunch& launch, Parts::One band) {
    Carry carry;
    if (band.part == 0) return carry;
#pragma unroll 2
    for (i64 run = threadIdx.x % Lanes; run < band.part >> launch.run_bits; run += Lanes) {
      carry.merge(entry_of<Carry>(launch.of_runs, band.series, run));
    }
    carry = scan_lanes<Lanes>(carry).all;
    if (launch.run_bits > 0) carry.merge(entry_of<Carry>(launch.of_bands, band.series, band.part));
    return carry;
  }

  static VEXACT_DEVICE Bracket sum_of(Terms& terms) {
    Bracket sum;
    if constexpr (same_type<X, f32>) sum = {terms[0], terms[0]};
    if constexpr (same_type<X, f64>) sum.head = terms[0];
#pragma unroll
    for (int k = is_real<X> ? 1 : 0; k < count; ++k) sum.add(terms[k]);
    return sum;
  }

  static VEXACT_DEVICE Certified certified(const HeadedBracket& sum) {
    return has_format(type) ? certify(type, sum.enclosure()) : certify_whole(sum.enclosure());
  }

  /// False unless it decides them all. A term that is not finite leaves every later sum so.
  static VEXACT_DEVICE bool round_quickly(Carry carry, const Bracket& before, Terms& terms, Results& results) {
    bool decided = true;
    if constexpr (same_type<X, f32>) {
      // One f64 for each end nearly always does.
      PlainBracket sum = carry.sum.tail;
      sum.merge(before);
      sum.add(carry.sum.head);
#pragma unroll
      for (int k = 0; k < count; ++k) {
        sum.add(terms[k]);
        results[k] = static_cast<Word>(bits_in(type, sum.above));
        decided &= bits_in(type, sum.below + 0.0) == results[k];
      }
      return decided & is_finite(sum.above);
    } else {
      carry.merge(before);
#pragma unroll
      for (int k = 0; k < count; ++k) {
        carry.sum.add(terms[k]);
        const Certified found = certified(carry.sum);
        results[k] = static_cast<Word>(found.bits);
        decided &= found.decided;
      }
      return decided;
    }
  }

  struct Rounded {
    Results results;
    bool in_doubt;
  };

  static __device__ __noinline__ Rounded round_carefully(const RunningLaunch& launch, i64 series, i64 place,
                                                         Carry carry, Terms terms) {
    static_assert(count <= 1 << prefix_grain_bits);
    Results results{};
#pragma unroll 1
    for (int k = 0; k < count; ++k) {
      carry.add(terms[k]);
      const auto kinds = static_cast<u32>(carry.specials.kinds);
      const Certified found =
          kinds != 0 ? Certified{true, special::result(kinds, false, format_of(type))} : certified(carry.sum);
      results[k] = static_cast<Word>(found.bits);
      if (found.decided || place + k < 0 || place + k >= launch.count) continue;
      // The rest share a grain with this one or with the last, and so go to the exact pass too.
      note_doubt(launch.doubts, series, place + k);
      note_doubt(launch.doubts, series, lesser(place + count, launch.count) - 1);
      return {results, true};
    }
    return {results, false};
  }
};

}  // namespace vexact::detail::cuda
