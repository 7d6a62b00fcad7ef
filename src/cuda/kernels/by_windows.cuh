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
};

template <class Source, Work Kept>
struct ElementLevel {
  using Wide = WindowedSource<Source, Kept>;
  using Fold = EncloseOf<Wide, Kept>;

  VEXACT_DEVICE ElementLevel(const Source& source, const WindowsLaunch& launch, i64 number)
      : series(source, launch, launch.first_series + number), first(launch.first_place) {}

  VEXACT_DEVICE void add(Fold& fold, i64 place) const {
    const auto item = series.item(first + place);
    fold.add(Item<typename Wide::X, typename Wide::Y>{item.x, item.y, item.index, item.present});
  }

  VEXACT_DEVICE void write(i64 place, const typename Fold::Partial& window) const {
    if (write_bounded<Kept>(series.source, series.launch, series.result(first + place), window.reply())) return;
    note_doubt(series.launch.doubts, series.number, first + place);
  }

  Series<Source> series;
  i64 first;
};

template <class Source, Work Kept>
struct ChunkLevel {
  struct Fold {
    using Partial = typename ElementLevel<Source, Kept>::Fold::Partial;

    [[nodiscard]] VEXACT_DEVICE const Partial& partial() const { return all; }

    Partial all{};
  };

  VEXACT_DEVICE ChunkLevel(const Source&, const WindowsLaunch& launch, i64 number) : launch(launch), series(number) {}

  VEXACT_DEVICE void add(Fold& fold, i64 place) const {
    fold.all.merge(entry_of<typename Fold::Partial>(launch.input, series, place));
  }

  VEXACT_DEVICE void write(i64 place, const typename Fold::Partial& window) const {
    entry_of<typename Fold::Partial>(launch.output, series, place) = window;
  }

  const WindowsLaunch& launch;
  i64 series;
};

template <Work Kept, bool OfElements>
struct ByWindows {
  template <class Source>
  static VEXACT_DEVICE void run(const Source& source, const WindowsLaunch& launch) {
    using Level = Choose<OfElements, ElementLevel<Source, Kept>, ChunkLevel<Source, Kept>>;
    using Partial = typename Level::Fold::Partial;
    static_assert(sizeof(Partial) <= band_bytes(Kept, sizeof(f64), true));
    if (thread_in_grid() >= launch.chunks.count) return;
    const auto [series, part] = launch.chunks.at(thread_in_grid());
    const Level level(source, launch, series);
    const auto chunk = static_cast<int>(lesser<i64>(launch.width, window_chunk));
    const i64 first = part * chunk;

    // The folds of chunks, and the elements of a middle that no other level has, come from the same loop.
    const bool has_middle = launch.middles.data != nullptr;
    const i64 end = first + (launch.folds_chunks ? chunk : launch.width);
    typename Level::Fold entered;
#pragma unroll 4
    for (i64 place = launch.folds_chunks ? first : (has_middle ? end - launch.width % window_chunk : first + chunk);
         place < end; ++place) {
      level.add(entered, place);
    }
    if (launch.folds_chunks) {
      entry_of<Partial>(launch.output, series, part) = entered.partial();
      return;
    }

    // The ends of the chunk are folded again for each few windows, since all of them would not stay in L1.
    constexpr int held = sizeof(Partial) <= 32 ? 8 : 4;
    const auto count = static_cast<int>(lesser<i64>(chunk, launch.windows - first));
#pragma unroll 1
    for (int piece = 0; piece < count; piece += held) {
      Partial ends[held];
      typename Level::Fold staying;
#pragma unroll 1
      for (int i = chunk - 1; i >= piece; --i) {
        level.add(staying, first + i);
        if (i < piece + held) ends[i - piece] = staying.partial();
      }
#pragma unroll 1
      for (int i = piece; i < lesser(piece + held, count); ++i) {
        if (i > 0) level.add(entered, end + i - 1);
        Partial window = ends[i - piece];
        window.merge(entered.partial());
        if (has_middle) window.merge(entry_of<Partial>(launch.middles, series, part + 1));
        level.write(first + i, window);
      }
    }
  }
};

}  // namespace vexact::detail::cuda
