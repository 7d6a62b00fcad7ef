#pragma once

// The first pass over windows. A thread takes those that begin in one chunk. Each is the end of that chunk, a middle
// that they all share, and the start of what follows. The middles are windows in their turn, over the chunks' folds.

#include "cuda/kernels/enclose.cuh"
#include "cuda/kernels/running_series.cuh"

namespace vexact::detail::cuda {

/// What the folds are told of a source. With so many results, the bounds of f32's folds would often leave one in doubt.
template <class Source, Work Kept>
struct WindowedSource {
  static constexpr bool widens = same_type<typename Source::X, f32> && doubtful_part(Kept) != Work::count;
  using X = Choose<widens, f64, typename Source::X>;
  using Y = Choose<widens, f64, typename Source::Y>;
  static constexpr bool ordered = false;
  static constexpr bool thins = Source::thins;

  static VEXACT_DEVICE constexpr Outputs::Each only_output() { return Source::only_output(); }
};

template <class Source, Work Kept>
class ElementLevel {
  using Wide = WindowedSource<Source, Kept>;
  static constexpr int bytes = Source::only_output().bytes;
  using Word = Choose<bytes == 8, u64, u32>;

 public:
  using Fold = EncloseOf<Wide, Kept>;
  static constexpr bool finishes_briefly = bytes != 0;

  VEXACT_DEVICE ElementLevel(const Source& source, const WindowsLaunch& launch, i64 series, i64 first)
      : series_(source, launch, launch.first_series + series),
        first_(launch.first_place + first),
        stages_(bytes != 0 && !launch.chunks.by_columns) {}

  VEXACT_DEVICE void add(Fold& fold, i64 place) const {
    const auto item = series_.item(first_ + place);
    fold.add(Item<typename Wide::X, typename Wide::Y>{item.x, item.y, item.index, item.present});
  }

  VEXACT_DEVICE void write(int i, const typename Fold::Partial& window) const {
    const RunningLaunch& launch = series_.launch;
    auto bounds = window.reply();
    bool settled = true;
    if constexpr (bytes == 0) {
      settled = write_bounded<Kept>(series_.source, launch, series_.result(first_ + i), bounds);
    } else {
      const Outputs::Each output = output_at<Source>(launch.outputs, 0);
      const Finished result = finish_of<Kept>(launch.outputs.finish, bounds, output.wanted);
      settled = result.verdict != Verdict::in_doubt;
      if (stages_) staged(threadIdx.x, i) = static_cast<Word>(result.bits);
      if (!stages_ || result.verdict == Verdict::empty)
        store(launch.outputs, output, series_.result(first_ + i).offset, result);
    }
    if (!settled) note_doubt(launch.doubts, series_.number, first_ + i);
  }

  /// On every lane of a warp, with how many results it wrote.
  VEXACT_DEVICE void close(int count) const {
    if (!stages_) return;
    const RunningLaunch& launch = series_.launch;
    const u32 lane = threadIdx.x % warp_threads;
    const auto i = static_cast<int>(lane % window_chunk);
    __syncwarp();
#pragma unroll 4
    for (u32 owner = lane / window_chunk; owner < warp_threads; owner += warp_threads / window_chunk) {
      const i64 offset = __shfl_sync(~0U, series_.result(first_).offset, owner) + i * launch.output_stride;
      if (i >= __shfl_sync(~0U, count, owner)) continue;
      store(launch.outputs, output_at<Source>(launch.outputs, 0), offset, {staged(threadIdx.x - lane + owner, i)});
    }
  }

 private:
  static VEXACT_DEVICE Word& staged(u32 thread, int i) {
    __shared__ Word room[team_block_threads][window_chunk + 1];
    return room[thread][i];
  }

  Series<Source> series_;
  i64 first_;
  /// Whether a lone output goes by way of shared memory. Straight from threads that lie along a series, each result
  /// would be a write of its own to part of a sector.
  bool stages_;
};

template <class Source, Work Kept>
struct ChunkLevel {
  struct Fold {
    using Partial = typename ElementLevel<Source, Kept>::Fold::Partial;

    [[nodiscard]] VEXACT_DEVICE const Partial& partial() const { return all; }

    Partial all{};
  };

  static constexpr bool finishes_briefly = true;

  VEXACT_DEVICE ChunkLevel(const Source&, const WindowsLaunch& launch, i64 series, i64 first)
      : launch(launch), series(series), first(first) {}

  VEXACT_DEVICE void add(Fold& fold, i64 place) const {
    fold.all.merge(entry_of<typename Fold::Partial>(launch.input, series, first + place));
  }

  VEXACT_DEVICE void write(int i, const typename Fold::Partial& window) const {
    entry_of<typename Fold::Partial>(launch.output, series, first + i) = window;
  }

  static VEXACT_DEVICE void close(int) {}

  const WindowsLaunch& launch;
  i64 series;
  i64 first;
};

/// A level's places count from the start of the thread's chunk.
template <Work Kept, bool OfElements>
struct ByWindows {
  template <class Source>
  static VEXACT_DEVICE void run(const Source& source, const WindowsLaunch& launch) {
    using Level = Choose<OfElements, ElementLevel<Source, Kept>, ChunkLevel<Source, Kept>>;
    using Partial = typename Level::Fold::Partial;
    static_assert(sizeof(Partial) <= band_bytes(Kept, sizeof(f64), true));
    const bool exists = thread_in_grid() < launch.chunks.count;
    const auto [series, part] = launch.chunks.at(exists ? thread_in_grid() : 0);
    const auto chunk = static_cast<int>(lesser<i64>(launch.width, window_chunk));
    const Level level(source, launch, series, part * chunk);

    // The fold of a chunk, and the elements of a middle that no other level has, come from the same loop.
    const bool has_middle = launch.middles.data != nullptr;
    const i64 end = launch.folds_chunks ? chunk : launch.width;
    typename Level::Fold entered;
#pragma unroll 4
    for (i64 place = launch.folds_chunks ? 0 : (has_middle ? end - end % window_chunk : chunk); place < end; ++place) {
      level.add(entered, place);
    }
    if (launch.folds_chunks) {
      if (exists) entry_of<Partial>(launch.output, series, part) = entered.partial();
      return;
    }

    // The ends of the chunk are folded again for each few windows, since only so many fit in registers.
    constexpr int held = 4;
    constexpr int unrolled = Level::finishes_briefly && !is_paired(Kept) ? held : 1;
    const int count = exists ? static_cast<int>(lesser<i64>(chunk, launch.windows - part * chunk)) : 0;
#pragma unroll 1
    for (int piece = 0; piece < count; piece += held) {
      typename Level::Fold staying;
#pragma unroll unrolled
      for (int i = chunk - 1; i >= piece + held; --i) level.add(staying, i);
      Partial ends[held];
#pragma unroll
      for (int i = held - 1; i >= 0; --i) {
        if (piece + i < chunk) level.add(staying, piece + i);
        ends[i] = staying.partial();
      }
#pragma unroll unrolled
      for (int i = 0; i < held; ++i) {
        if (piece + i >= count) continue;
        if (piece + i > 0) level.add(entered, end + piece + i - 1);
        Partial window = ends[i];
        window.merge(entered.partial());
        if (has_middle) window.merge(entry_of<Partial>(launch.middles, series, part + 1));
        level.write(piece + i, window);
      }
    }
    level.close(count);
  }
};

}  // namespace vexact::detail::cuda
