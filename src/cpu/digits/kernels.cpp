// Sums in digits: which thread adds which terms.

#include "core/digits/kernels.hpp"

#include <algorithm>
#include <atomic>

#include "core/digits/portable_cuts.hpp"
#include "core/steps.hpp"
#include "cpu/backend.hpp"
#include "cpu/digits/loops.hpp"
#include "cpu/digits/tuning.hpp"
#include "cpu/passes.hpp"

namespace vexact::detail::cpu {
namespace {

using digits::Planes;
using digits::signed_by;
using digits::Terms;
using digits::Window;

/// What the threads of one call share.
struct Addition {
  /// Shares out `count` things, for `add(range)`, and joins the windows that it gives.
  template <class Add>
  [[nodiscard]] Window on_threads(i64 count, i64 granule, const Add& add) const {
    if (workers == 1) return add(Range{0, count});
    std::vector<Window> seen(workers);
    run_workers(workers, [&](int worker) { seen[worker] = add(share_of(count, worker, workers, granule)); });
    Window all;
    for (const Window& each : seen) all.merge(each);
    return all;
  }

  const Terms& terms;
  const Planes& planes;
  u64 undoing;
  int workers = worker_count(terms.x.size(), terms.run.threads);
};

/// One term for each sum, and adjacent.
Window add_array(const Addition& call, const Array& array) {
  return call.on_threads(array.size, tuning::cut_tile, [&](Range range) {
    Window seen;
    for (i64 first = range.begin; first < range.end; first += tuning::cut_tile) {
      const auto count = static_cast<int>(std::min<i64>(tuning::cut_tile, range.end - first));
      check_interrupt(first, count);
      seen.merge(add_tile(static_cast<const std::byte*>(array.data) + first * size_of(array.type), array.type, count,
                          call.planes.from(first), call.undoing));
    }
    return seen;
  });
}

/// Adds what there is room for to the first sum.
Window add_totals(const Totals& totals, const Planes& planes, u64 undoing) {
  Window seen{.specials = totals.specials != 0};
  for (int i = 0; i < totals.sum.term_count(); ++i) {
    digits::cut(totals.sum.term(i), [&](int place, u64 digit) {
      seen.merge({place, place + 1});
      if (planes.window.has(place)) *planes.digit(place) += signed_by(digit, undoing);
    });
  }
  if (planes.window.specials) *planes.specials() += signed_by(digits::counts_of(totals.specials), undoing);
  if (planes.window.skipped) *planes.skipped() += signed_by(totals.skipped, undoing);
  return seen;
}

/// Long rows go through the exact pass of one result.
Window add_rows(const Addition& call, const Request& request) {
  const Source source(request);
  const Layout& output = request.planned().outputs[0];
  const i64 origin = static_cast<u64*>(output.data) - call.planes.data;
  const auto add_some = [&](Range sums, Blocks* own) {
    Window seen;
    for (i64 sum = sums.begin; sum < sums.end; ++sum) {
      Totals totals;
      if (own != nullptr) own->start(sum, source.whole());
      own != nullptr ? total(*own, Work::sum, totals) : total(source, {sum, source.whole()}, Work::sum, totals);
      const i64 index = origin + offset_at(request.planned().kept_axes(output), sum);
      seen.merge(add_totals(totals, call.planes.from(index), call.undoing));
    }
    return seen;
  };
  if (call.workers > 1 && call.terms.sums < i64{call.workers} * 4) return add_some({0, call.terms.sums}, nullptr);
  return call.on_threads(call.terms.sums, 1, [&](Range sums) {
    Blocks blocks(source);
    return add_some(sums, &blocks);
  });
}

/// The terms as rows, each with one for every sum. Its results are the terms, with zeros for those that are left out,
/// and if any can be, a condition that is true for those.
Program program_of(const Terms& terms) {
  std::vector<Graph> results{terms.x};
  if (terms.thins()) {
    Graph absent = terms.where ? step(Op::logical_not, *terms.where) : step(Op::isnan, terms.x);
    if (terms.where && terms.skip_nan) absent = step(Op::logical_or, absent, step(Op::isnan, terms.x));
    results = {step(Op::where, absent, number(0), terms.x), absent};
  }
  Program program(results, terms.x.shape());
  for (Layout& input : program.inputs) {
    std::vector<Axis> axes;
    for (const bool reduced : {true, false}) {
      for (std::size_t i = 0; i < input.axes.size(); ++i) {
        if (terms.reduced[i] == reduced) axes.push_back(input.axes[i]);
      }
    }
    input.axes = std::move(axes);
  }
  return program;
}

/// One thread's way through columns. Each place in a tile has digits of its own, which then go to the planes.
class Columns {
 public:
  Columns(const Addition& call, const Program& program)
      : call_(call),
        program_(program),
        pitch_(static_cast<int>(std::min<i64>(tuning::cut_tile, call.terms.x.size()))),
        evaluator_(program, pitch_, false),
        words_(call.terms.length > 1 ? std::size_t{1} * call.planes.window.planes() * pitch_ : 0) {}

  /// Some rows of `count` columns, which it may have to itself.
  Window add(i64 first, int count, Range rows, bool alone) {
    const Terms& terms = call_.terms;
    const bool direct = terms.length == 1;
    const Planes own =
        direct ? call_.planes.from(first) : Planes{words_.data(), pitch_, call_.planes.window, call_.planes.spills};
    const auto deep = static_cast<int>(std::min<i64>(pitch_ / count, rows.end - rows.begin));
    Window seen;
    for (i64 row = rows.begin; row < rows.end; row += deep) {
      const Tile tile{row * terms.sums + first, count, static_cast<int>(std::min<i64>(deep, rows.end - row)),
                      terms.sums};
      check_interrupt(first * terms.length + row * count, tile.size());
      evaluator_.run(tile);
      if (row + i64{2} * deep <= rows.end) prefetch({tile.first + deep * terms.sums, count, deep, terms.sums});
      seen.merge(add_tile(evaluator_.result(0), terms.x.type(), tile.size(), own, call_.undoing));
      if (!terms.thins() || !own.window.skipped) continue;
      const auto* const absent = static_cast<const u8*>(evaluator_.result(1));
      u64* const skipped = own.skipped();
      for (u64 i = 0, size = tile.size(), one = signed_by(1, call_.undoing); i < size; ++i)
        skipped[i] += absent[i] * one;
    }
    if (!direct) pass_on(own, seen, {first, count, deep}, alone);
    return seen;
  }

 private:
  /// The processor's own prefetcher does not follow a strip from row to row.
  void prefetch(const Tile& tile) const {
    if (evaluator_.inputs().size() != 1) return;
    const std::byte* const first = evaluator_.inputs()[0].in_place(tile);
    const i64 bytes = first != nullptr ? i64{tile.size()} * size_of(program_.inputs[0].type) : 0;
    for (i64 offset = 0; offset < bytes; offset += 64) __builtin_prefetch(first + offset, 0, 2);
  }

  void pass_on(const Planes& own, Window seen, const Tile& tile, bool alone) const {
    const Planes to = call_.planes.from(tile.first);
    const auto pass = [&](u64* __restrict words, u64* __restrict plane, const auto& add_shared) {
      const int count = tile.count;
      for (int row = 1; row < tile.rows; ++row) {
        for (int i = 0; i < count; ++i) words[i] += words[row * count + i];
      }
      if (alone) {
        for (int i = 0; i < count; ++i) plane[i] += words[i];
      } else {
        for (int i = 0; i < count; ++i) add_shared(i, words[i]);
      }
      std::fill_n(words, tile.size(), 0);
    };
    for (int place = std::max(seen.first, to.window.first); place < std::min(seen.end, to.window.end); ++place) {
      pass(own.digit(place), to.digit(place), [&](int i, u64 digit) { to.add_to_digit(place, i, digit); });
    }
    if (seen.specials && to.window.specials) {
      pass(own.specials(), to.specials(), [&](int i, u64 counts) { to.add_to_specials(i, counts); });
    }
    if (to.window.skipped) pass(own.skipped(), to.skipped(), [&](int i, u64 count) { to.add_to_skipped(i, count); });
  }

  const Addition& call_;
  const Program& program_;
  int pitch_;
  Evaluator evaluator_;
  std::vector<u64> words_;
};

Window add_columns(const Addition& call) {
  const Terms& terms = call.terms;
  const Program program = program_of(terms);
  const i64 strips = divide_up(terms.sums, tuning::cut_tile);
  const i64 wanted_bands = call.workers > 1 ? divide_up(i64{call.workers} * 4, strips) : 1;
  const i64 band = std::clamp<i64>(divide_up(terms.length, wanted_bands), tuning::least_band, tuning::digit_band);
  const i64 bands = divide_up(terms.length, band);
  return call.on_threads(strips * bands, 1, [&](Range units) {
    Columns columns(call, program);
    Window seen;
    for (i64 unit = units.begin; unit < units.end; ++unit) {
      const i64 first = unit % strips * tuning::cut_tile;
      const i64 row = unit / strips * band;
      seen.merge(columns.add(first, static_cast<int>(std::min<i64>(tuning::cut_tile, terms.sums - first)),
                             {row, std::min(row + band, terms.length)}, bands == 1));
    }
    return seen;
  });
}

class CpuDigits final : public DigitKernels {
 public:
  [[nodiscard]] Window add(const Terms& terms, const Planes& planes, bool undoing) const override {
    const Addition call{terms, planes, undoing ? largest_u64 : 0};
    if (terms.length == 1 && !terms.thins()) {
      if (const std::optional<Array> array = terms.x.flat(); array && is_contiguous(*array)) {
        return add_array(call, *array);
      }
    } else if (terms.length >= tuning::long_digit_row) {
      if (const Request request = terms.request(planes); !request.planned().by_columns) return add_rows(call, request);
    }
    return add_columns(call);
  }

  [[nodiscard]] Verdict finish(const Planes& planes, i64 length, Reduction reduction, const Array& output,
                               const RunOptions& run) const override {
    std::atomic<Verdict> failure = Verdict::settled;
    const auto finish_some = [&](Range range) {
      for (i64 first = range.begin; first < range.end; first += tuning::rounded_tile) {
        const auto count = static_cast<int>(std::min<i64>(tuning::rounded_tile, range.end - first));
        check_interrupt(first, count);
        const Verdict verdict = finish_tile(planes.from(first), count, length, {reduction, output.type},
                                            static_cast<std::byte*>(output.data) + first * size_of(output.type));
        if (verdict != Verdict::settled) failure = verdict;
      }
    };
    const int workers = worker_count(output.size * tuning::rounding_weight, run.threads);
    if (workers == 1) {
      finish_some({0, output.size});
    } else {
      run_workers(workers,
                  [&](int worker) { finish_some(share_of(output.size, worker, workers, tuning::rounded_tile)); });
    }
    return failure;
  }
};

}  // namespace

const DigitKernels& digit_kernels() {
  static constexpr CpuDigits instance;
  return instance;
}

}  // namespace vexact::detail::cpu
