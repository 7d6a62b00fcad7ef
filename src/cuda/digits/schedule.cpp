#include "cuda/digits/schedule.hpp"

#include <algorithm>

#include "core/digits/portable_cuts.hpp"
#include "cuda/digits/tuning.hpp"
#include "cuda/jit.hpp"
#include "cuda/tuning.hpp"

namespace vexact::detail::cuda {
namespace {

using digits::Window;

Source source_for(const Request& request) {
  if (!request.planned().by_columns) return {request, false};
  return {request, Source::Across{pack_bytes / size_of(request.x_wide)}};
}

/// The digits that there is room for, and that the type can reach.
Window digits_to_cut(const Window& room, Type wide) {
  if (!is_float(wide)) return room.covers(digits::whole_window) ? digits::whole_window : Window();
  const Window reach = wide == Type::f32 ? digits::f32_window : room;
  Window both;
  both.merge({std::max(room.first, reach.first), std::min(room.end, reach.end)});
  return both;
}

Cut cut_for(const Window& digits, Type wide) {
  if (!is_float(wide)) return Cut::whole;
  return digits.digits() <= tuning::most_anchored_digits && digits::moderate_window.covers(digits) ? Cut::anchored
                                                                                                   : Cut::placed;
}

}  // namespace

DigitSchedule::DigitSchedule(const Request& request, const digits::Planes& planes, int multiprocessors)
    : source(source_for(request)) {
  const Plan& plan = request.planned();
  Window own = digits_to_cut(planes.room(), request.x_wide);
  const Cut cut = cut_for(own, request.x_wide);
  own.specials = planes.window.specials && is_float(request.x_wide);
  own.skipped = planes.window.skipped && (request.masked || request.skip_nan);
  Text fold;
  fold.add("DigitFold<Cut(", static_cast<int>(cut), "), ", own.digits(), ", ", own.specials, ", ", own.skipped, ">");

  launch.planes = planes;
  launch.planes.data = static_cast<u64*>(plan.outputs[0].data);
  launch.first = own.first;
  launch.results = plan.results;
  source.is_light = false;
  const int words = own.planes() * (plan.by_columns ? source.width : 1);
  const bool is_light = words <= tuning::light_words && (!plan.by_columns || plan.length == 1);
  algorithm.resident = is_light ? 1024 : 512;
  const i64 warps = i64{multiprocessors} * algorithm.resident / warp_threads;
  plan.by_columns ? by_columns(plan, fold.text, warps) : by_rows(plan, fold.text, warps);
  blocks = std::min(blocks, tuning::most_digit_waves * warps / (team_block_threads / warp_threads));
}

void DigitSchedule::by_rows(const Plan& plan, const std::string& fold, i64 warps) {
  const i64 most = plan.crossed ? tuning::crossed_lanes : warp_threads;
  launch.team_bits = bits_of_team(std::min(most, divide_up(plan.length, source.turn())));
  const int lanes = 1 << launch.team_bits;
  launch.sweep = source.sweep(lanes);
  // A turn of a source that goes by runs is at most `turns_for_segment` usual ones, which `terms_for_thread` allows.
  const i64 turns = source.turns(lanes);
  const i64 to_fill =
      std::min(tuning::waves * warps * (warp_threads / lanes) / plan.results, turns / tuning::turns_for_band);
  launch.shares = std::max(to_fill, divide_up(turns, tuning::terms_for_thread / source.turn()));
  launch.inner = Divisor::of(launch.shares);
  launch.units = plan.results * launch.shares;
  blocks = divide_up(launch.units, team_block_threads / lanes);
  algorithm.type = "AddRows<" + fold + ">";
}

void DigitSchedule::by_columns(const Plan& plan, const std::string& fold, i64 warps) {
  // As for `ByColumns`.
  const int width = source.width;
  const i64 most_deep = std::max<i64>(plan.length / source.unroll, 1);
  launch.team_bits =
      bits_of_team(std::max(divide_up(plan.sizes[plan.kept - 1], width), divide_up(warp_threads, most_deep)));
  const i64 deep = warp_threads >> launch.team_bits;
  const i64 strips = divide_up(plan.results, width << launch.team_bits);
  const i64 to_fill =
      strips >= warps ? 1 : std::min(tuning::waves * warps / strips, most_deep / deep / tuning::turns_for_band);
  launch.sweep.length = plan.length;
  launch.shares = std::max(to_fill, divide_up(plan.length, deep * tuning::terms_for_thread));
  launch.inner = Divisor::of(strips);
  launch.units = strips * launch.shares;
  blocks = divide_up(launch.units, team_block_threads / warp_threads);

  const bool owns = launch.shares == 1 && deep == 1;
  const Layout& output = plan.outputs[0];
  const std::span<const Axis> kept = plan.kept_axes(output);
  const bool packed = kept.back().stride == 1 && phase_of(output.data, output.type, width) == 0 &&
                      std::all_of(kept.begin(), kept.end() - 1, [&](Axis axis) { return axis.stride % width == 0; });
  algorithm.type = Text()
                       .add("AddColumns<", fold, ", ", owns && plan.length == 1 ? 0 : source.unroll, ", ", owns, ", ",
                            owns && packed, ">")
                       .text;
}

std::string code_to_finish(Wanted wanted) {
  return Text()
      .add(
          "#include \"cuda/kernels/digits_finish.cuh\"\nnamespace vexact::detail::cuda {\n"
          "extern \"C\" __global__ __launch_bounds__(finish_digits_threads, 4) void ",
          generated_kernel_name, "(const __grid_constant__ FinishDigits launch) {\n  finish_digits<",
          integer_type(size_of(wanted.type), false), ">(launch, ", wanted, ");\n}\n}\n")
      .text;
}

}  // namespace vexact::detail::cuda
