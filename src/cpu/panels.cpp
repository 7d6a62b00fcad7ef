#include "cpu/panels.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "cpu/integers.hpp"

namespace vexact::detail::cpu {
namespace {

std::optional<Arrangement> arrange(const Request& request) {
  if (request.results() < 2 || request.finish.length == 0) return std::nullopt;
  const Plan& plan = request.planned();
  // Lanes take an element's place in the plan for its index.
  if (plan.index && merged(plan.reduced_axes(*plan.index)).size() > 1) return std::nullopt;
  const bool crosses_results = plan.crossed && plan.sizes.size() == plan.kept + 1;
  if (!plan.by_columns && !crosses_results && plan.length >= tuning::shortest_row) {
    const bool anchors_pay = needs_products(request.work) && request.x_wide != Type::f32;
    if (plan.length > (anchors_pay ? tuning::longest_row_of_products : tuning::panel)) return std::nullopt;
    return Arrangement{plan.program, plan.length, 0, plan.sizes[plan.kept - 1],
                       request.work == Work::extremes ? tuning::most_lanes : tuning::few_lanes};
  }

  Arrangement columns{plan.program, plan.length, 1, plan.sizes[plan.kept - 1],
                      plan.length >= tuning::shortest_row ? tuning::most_lanes : tuning::few_lanes};
  std::size_t outer = plan.kept;
  do {
    columns.width *= plan.sizes[--outer];
  } while (outer > 0 && columns.width * plan.length < tuning::least_batch);
  for (Layout& input : columns.program.inputs) {
    std::rotate(input.axes.begin() + static_cast<std::ptrdiff_t>(outer),
                input.axes.begin() + static_cast<std::ptrdiff_t>(plan.kept), input.axes.end());
  }
  return columns;
}

bool is_better_narrow(const Request& request, const Arrangement& arrangement) {
  if (request.work != Work::extremes) return Lanes::take_halves(request);
  return has_narrow_integers(request) &&
         (arrangement.width > 0 ? !request.planned().index : arrangement.length >= tuning::shortest_narrow_row);
}

std::unique_ptr<Lanes> lanes_for(const Request& request, const Needs& needs, bool is_narrow) {
  if (is_narrow && !is_float(request.x_type)) return make_narrow_lanes(request, needs);
  return Lanes::make(request, needs, is_narrow ? request.x_type : request.x_wide);
}

}  // namespace

std::optional<Arrangement> Arrangement::of(const Request& request) {
  std::optional<Arrangement> found = arrange(request);
  if (found && is_better_narrow(request, *found)) found->is_narrow = found->program.drop_last_casts(true);
  return found;
}

int Arrangement::batch_at(Range results) const {
  i64 left = results.end - results.begin;
  if (width > 0) left = std::min(left, width - results.begin % width);
  // A batch that ends with its run can be read in place.
  if (run * length >= tuning::least_batch) left = std::min(left, run - results.begin % run);
  return static_cast<int>(std::min(left, lanes));
}

Panels::Panels(const Request& request, const Needs& needs, const Arrangement& arrangement)
    : request_(request),
      arrangement_(arrangement),
      evaluated_(tuning::evaluated_panel * (reads_little(arrangement.program) ? 2 : 1)),
      evaluator_(arrangement.program,
                 static_cast<int>(std::min<i64>(tuning::panel, request.results() * arrangement.length)), false),
      lanes_(lanes_for(request, needs, arrangement.is_narrow)) {
  const Program& program = arrangement.program;
  if (needs.skipped ||
      !std::ranges::all_of(program.results, [&](int each) { return program.array_of(each) != nullptr; })) {
    return;
  }
  x_ = &evaluator_.inputs()[program.steps[program.results.front()].input];
  y_ = &evaluator_.inputs()[program.steps[program.results.back()].input];
}

void Panels::fold(i64 first, int count, Range band) {
  arrangement_.width == 0 ? fold_rows(first, count) : fold_columns(first, count, band);
}

void Panels::fold_rows(i64 first, int count) {
  const auto length = static_cast<int>(arrangement_.length);
  // One extreme of what is in place has no use for the cache.
  const bool reads_once =
      x_ != nullptr && request_.work == Work::extremes && request_.only_wanted && x_->is_contiguous();
  const int most = reads_once ? count : std::max((x_ != nullptr ? tuning::panel : evaluated_) / length, 1);
  for (int row = 0; row < count; row += most) {
    lanes_->add_rows(read({(first + row) * length, length, std::min(most, count - row), length}));
  }
  lanes_->close();
}

void Panels::fold_columns(i64 first, int count, Range band) {
  const i64 width = arrangement_.width;
  const i64 origin = first / width * arrangement_.length * width + first % width;
  // Narrow rows go several to one of the panel's, so that a result has as many lanes.
  const i64 length = band.end - band.begin;
  const int room = x_ != nullptr && length * count >= tuning::long_narrow_band ? tuning::most_lanes : tuning::few_lanes;
  const bool would_be_copied = x_ != nullptr && !(x_->is_contiguous() && y_->is_contiguous());
  const bool shares = count == width && !(would_be_copied && count >= tuning::least_uncopied_columns);
  const i64 fitting = shares ? std::min<i64>(room / count, length / 8) : 1;
  const auto shared = static_cast<int>(std::bit_floor<u64>(std::max<i64>(fitting, 1)));
  const int lanes = shared * count;
  const int tallest = std::clamp(tuning::panel / 2 / lanes, tuning::wide_panel_rows, tuning::most_panel_rows);
  const int most = std::min(tallest, (x_ != nullptr ? tuning::panel : 2 * evaluated_) / lanes);
  for (i64 row = band.begin; row < band.end;) {
    const i64 left = band.end - row;
    const auto rows = static_cast<int>(std::clamp<i64>(left / shared, 1, most));
    const int taken = left < shared ? static_cast<int>(left) : shared;
    lanes_->add_columns(read({origin + row * width, taken * count, rows, taken * width}), row, shared);
    row += i64{rows} * taken;
  }
  lanes_->close();
  for (int half = shared / 2; half > 0; half /= 2) lanes_->merge(lanes_->found, half * count, half * count, half);
}

Panel Panels::read(const Tile& tile) {
  check_interrupt(std::exchange(elements_, elements_ + tile.size()), tile.size());
  if (x_ != nullptr) {
    const std::optional<Grid> x = x_->grid(tile);
    const std::optional<Grid> y = y_ == x_ ? x : y_->grid(tile);
    if (x && y && x->along == 1 && y->along == 1)
      return {x->first, y->first, x->down, y->down, nullptr, tile.rows, tile.count};
  }
  evaluator_.run(tile);
  const bool pair = request_.is_pair();
  const auto* where = request_.masked ? static_cast<const u8*>(evaluator_.result(pair ? 2 : 1)) : nullptr;
  return {evaluator_.result(0), evaluator_.result(pair ? 1 : 0), tile.count, tile.count, where, tile.rows, tile.count};
}

}  // namespace vexact::detail::cpu
