#include "cuda/source.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>

#include "cuda/generate.hpp"
#include "cuda/tuning.hpp"
#include "vexact/error.hpp"

namespace vexact::detail::cuda {
namespace {

/// CUDA's limit on a kernel's parameters.
constexpr std::size_t most_parameter_bytes = 32764;

/// Whether the work is an integer sum of bytes. A cast saturates, so a widened byte still fits one.
bool sums_bytes(const Program& program, const Request& request) {
  const Step& result = program.steps[program.results.front()];
  return request.work == Work::sum && !request.masked && !request.groups && result.kind == Kind::cast &&
         !is_float(result.type) && size_of(program.steps[result.operands[0]].type) == 1;
}

/// Whether the work is a sum of one array of 8-bit floats, as they are.
bool sums_fp8(const Plan& plan, const Request& request) {
  return request.work == Work::sum && !request.masked && !request.groups && !request.skip_nan &&
         is_fp8(request.x_type) && plan.program.steps.size() == 2 && plan.program.inputs.size() == 1 &&
         !is_scalar(plan, plan.program.inputs[0]);
}

}  // namespace

Source::Source(const Request& request, bool plain) : length_(request.finish.length) {
  if (!plain) {
    request.plan ? generate(*request.plan, &request, {}) : generate(request.plan_of_arrays(), &request, {});
    return;
  }
  const std::span arrays(request.arrays.data(), request.is_pair() ? 2 : 1);
  width = pack_bytes / size_of(request.x_wide);
  unroll = packs_in_flight(static_cast<int>(arrays.size()) * pack_bytes);
  phase_ = phase_of(arrays[0].data, arrays[0].type, width);
  packed_ = std::ranges::all_of(
      arrays, [&](const Array& each) { return each.stride == 1 && phase_of(each.data, each.type, width) == phase_; });
  words.reserve(8);
  add_words(words, {});
  for (const Array& array : arrays) words.push_back(array.stride);
  words.push_back(1);
  for (const Array& array : arrays) words.push_back(reinterpret_cast<std::uintptr_t>(array.data));
}

Source::Source(const Request& request, Across across) : length_(request.finish.length) {
  generate(request.planned(), &request, across);
}

Source::Source(const Request& request, Ragged ragged) : length_(request.finish.length), ragged_(ragged) {
  generate(request.planned(), &request, {});
}

Source::Source(const Plan& plan) : length_(plan.length), assigns_(true) {
  plan.program.folds.empty() ? generate(plan, nullptr, {}) : generate_rows(plan);
}

void Source::generate(const Plan& plan, const Request* request, std::optional<Across> across) {
  const Layouts layouts(plan, request == nullptr, across && request->has_keys());
  functions = count_functions(plan.program);
  const std::size_t steps = plan.program.steps.size() + functions * tuning::steps_in_function;
  is_long = steps > tuning::longest_unrolled;
  // Sixteen one-byte elements to a pack would quadruple the code for no more speed.
  if (!is_long && layouts.widest > 0) width = pack_bytes / std::max(layouts.widest, 2);
  if (request != nullptr && plan.kept == 0 && layouts.widest > 0 &&
      (sums_fp8(plan, *request) || (sums_bytes(plan.program, *request) && plan.program.steps.size() == 2))) {
    width = pack_bytes;
  }
  if (across) width = std::min(width, across->folds);
  if (ragged_ == Ragged::singles) width = 1;
  const bool is_along = !across && ragged_ == Ragged::no;
  // A very short row is one pack, or else goes element by element.
  const bool is_tiny = is_along && plan.kept > 0 && plan.length > 0 && plan.length < i64{2} * width;
  if (is_tiny)
    width =
        plan.length <= width && std::has_single_bit(static_cast<u64>(plan.length)) ? static_cast<int>(plan.length) : 1;

  const std::size_t reduced = plan.sizes.size() - plan.kept;
  if (is_along && reduced > 1 && plan.length > 0 && (plan.crossed || plan.sizes.back() >= tuning::long_run)) {
    run_ = plan.sizes.back();
    crossed_ = plan.crossed;
  }
  const std::size_t axis = across ? plan.kept - 1 : plan.sizes.size() - 1;
  const Walks walks(layouts.arrays, layouts.others, plan.sizes, axis, width, across || (reduced > 1 && run_ == 0));
  packed_ = walks.packed;
  phase_ = walks.phase;
  if (across && !packed_) width = 1;
  if (ragged_ == Ragged::packs && !packed_) {
    ragged_ = Ragged::singles;
    return generate(plan, request, across);
  }
  if (request == nullptr) {
    fit_assignment(plan, steps, layouts.input_bytes);
  } else if (!is_long) {
    unroll = unroll_for(*request, across, layouts.input_bytes);
    if (is_tiny) unroll = std::min(unroll, static_cast<int>(plan.length) / width);
    is_light = is_tiny && request->x_wide == Type::f32 && request->work == Work::sum && steps <= tuning::longest_light;
  }
  if (functions > 0) unroll = std::min(unroll, functions == 1 ? tuning::function_unroll : 1);

  Text text = opening(plan, walks, axis);
  add_constant(text, "bool", "by_runs", run_ != 0);
  // One run has few ragged ends, and its code should not depend on its length.
  add_constant(text, "bool", "all_packed", walks.all_packed && plan.sizes.size() > 1 && ragged_ == Ragged::no);
  std::vector<u64> own;
  add_load(text, plan, walks, own);
  if (request == nullptr) {
    add_store(text, plan, walks, own);
  } else {
    add_constant(text, "int", "output_walk", plan.outputs.empty() ? 0 : walks.walk_of(plan.outputs[0]));
    add_constant(text, "bool", "ordered", !plan.index || (run_ == 0 && plan.is_ordered()));
    add_constant(text, "bool", "thins", request->masked || request->skip_nan);
    if (ragged_ != Ragged::no) add_constant(text, "int", "input_words", layouts.input_words);
    add_constant(text, "bool", "sums_bytes", sums_bytes(plan.program, *request));
    add_constant(text, "bool", "sums_fp8", sums_fp8(plan, *request));
    text.add("  static VEXACT_DEVICE constexpr Outputs::Each only_output() { return {");
    if (const std::optional<Wanted> only = request->only_wanted) {
      text.add("nullptr, ", *only, ", ", size_of(only->type));
    }
    text.add("}; }\n");
    add_item(text, plan, *request, ragged_ == Ragged::keyed, own);
  }
  close(text, walks, own);
}

void Source::fit_assignment(const Plan& plan, std::size_t steps, int input_bytes) {
  // Offsets along several axes cost enough to want more than one pack a thread.
  const bool is_flat = plan.sizes.size() == 1;
  is_light = is_flat && width > 1 && steps <= tuning::longest_light;
  threads = is_light ? assign_threads : tuning::heavy_assign_threads;
  if (!is_long && (!is_flat || width == 1 || functions > 0)) unroll = std::min(2, packs_in_flight(input_bytes * width));
}

int Source::unroll_for(const Request& request, std::optional<Across> across, int input_bytes) const {
  const bool is_sum = request.work == Work::sum;
  if (across) {
    const int most_for_sum = request.groups ? 8 : 16;
    return std::clamp(tuning::column_bytes_in_flight / std::max(input_bytes * across->folds, 1), 1,
                      is_sum ? most_for_sum : 4);
  }
  if (ragged_ == Ragged::singles) return is_sum || request.work == Work::products ? tuning::ragged_unroll : 4;
  const int usual = packs_in_flight(input_bytes * width);
  return ragged_ == Ragged::keyed ? std::min(2, usual) : usual;
}

Text Source::opening(const Plan& plan, const Walks& walks, std::size_t axis) const {
  Text text;
  text.text.reserve(4096);
  text.add("struct Source : Geometry<", walks.count(), ", ", plan.kept, ", ", plan.sizes.size() - plan.kept, "> {\n");
  add_constant(text, "int", "threads", threads);
  add_constant(text, "int", "width", width);
  add_constant(text, "int", "unroll", unroll);
  add_constant(text, "int", "pack_axis", static_cast<int>(axis));
  add_constant(text, "bool", "has_adjacent", walks.has_adjacent);
  text.add("  static VEXACT_DEVICE constexpr Access access(int walk) { return Access(");
  for (int walk = 0; walk < walks.count(); ++walk)
    text.add("walk == ", walk, " ? ", static_cast<int>(walks.access(walk)), " : ");
  text.add("0); }\n");
  return text;
}

void Source::close(Text& text, const Walks& walks, std::vector<u64>& own) {
  if (own.empty()) own.push_back(0);
  code = std::move(text.add("  u64 word[", own.size(), "];\n};\n").text);
  walks.add_geometry(words);
  words.insert(words.end(), own.begin(), own.end());
  if (words.size() * sizeof(u64) + sizeof(Launch) > most_parameter_bytes) {
    throw ValueError("the expression has more arrays and scalars than a GPU kernel can take");
  }
}

Sweep Source::sweep(int lanes) const {
  Sweep sweep{};
  sweep.length = length_;
  sweep.packed = packed_;
  sweep.phase = phase_;
  if (run_ == 0) return sweep;

  const i64 most = std::min<i64>(lanes, crossed_ ? tuning::crossed_lanes : warp_threads);
  sweep.lane_bits = std::bit_width(static_cast<u64>(std::min(most, divide_up(run_, turn())) - 1));
  sweep.band_bits = crossed_ && lanes > warp_threads ? tuning::crossed_band_bits : 0;
  sweep.runs = length_ / run_;
  const i64 turns = divide_up(run_, turn() << sweep.lane_bits);
  const i64 chunks = divide_up(
      turns,
      assigns_ ? 1 : std::clamp<i64>(turns * sweep.runs / tuning::enough_segments, 1, tuning::turns_for_segment));
  sweep.chunks = Divisor::of(chunks);
  sweep.segments = (divide_up(sweep.runs, i64{1} << sweep.band_bits) << sweep.band_bits) * chunks;
  return sweep;
}

i64 Source::turns(int lanes) const {
  if (run_ == 0) return divide_up(length_, i64{lanes} * turn());
  const Sweep all = sweep(lanes);
  return divide_up(all.segments, lanes >> all.lane_bits);
}

}  // namespace vexact::detail::cuda
