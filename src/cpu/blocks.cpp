#include "cpu/blocks.hpp"

#include <numeric>

#include "cpu/integers.hpp"
#include "cpu/select.hpp"

namespace vexact::detail::cpu {

void Source::look_at_plan(bool may_be_narrow) {
  if (plan == nullptr) {
    own_plan_ = std::make_unique<Plan>(request.plan_of_arrays());
    plan = own_plan_.get();
  } else if (may_be_narrow && has_narrow_integers(request)) {
    own_plan_ = std::make_unique<Plan>(*plan);
    plan = own_plan_.get();
    is_narrow = own_plan_->program.drop_last_casts(request.work == Work::extremes);
  }
  const Program& program = plan->program;
  const bool long_runs = plan->sizes.back() >= tuning::long_run || plan->sizes.size() == plan->kept + 1;
  in_place = long_runs && !request.masked && std::ranges::all_of(program.results, [&](int result) {
               const Layout* array = program.array_of(result);
               return array != nullptr && array->axes.back().stride == 1;
             });
  const Step& last = program.steps[program.results[0]];
  if (long_runs && !request.is_pair() && Lanes::take_halves(request) && last.kind == Kind::cast) {
    const Layout* const array = program.array_of(last.operands[0]);
    if (array != nullptr && array->type == request.x_type && array->axes.back().stride == 1) stored = array;
  } else if (in_place && request.zeroes_nans()) {
    stored = program.array_of(program.results[0]);
  }
  granule = Tiles::granule_of(*plan);
  if (plan->index && !plan->is_ordered()) index.emplace(*plan->index);
}

void Blocks::begin_planned_run() {
  const Program& program = source_.plan->program;
  const auto address = [&](int result) {
    const Layout& array = program.inputs[program.steps[result].input];
    return array.address_at(offset_at(array.axes, range_.begin));
  };
  x_ = address(program.results.front());
  y_ = request().is_pair() ? address(program.results.back()) : x_;
  const i64 run = source_.plan->sizes.back();
  run_end_ = std::min(range_.end, range_.begin - range_.begin % run + run);
}

void Blocks::make_room() {
  if (request().masked || request().skip_nan) room_ = std::make_unique_for_overwrite<Room>();
  if (source_.in_place) return;
  const int longest =
      tuning::reduced_tile_bytes / size_of(request().x_wide) * (reads_little(source_.plan->program) ? 2 : 1);
  evaluator_ = std::make_unique<Evaluator>(source_.plan->program,
                                           static_cast<int>(std::min<i64>(longest, request().finish.length)), false);
}

bool Blocks::next_through_room(Block& block, int limit) {
  const int sweeps = block.sweeps;
  if (room_) limit = std::min(limit, tuning::enclose_block);
  do {
    block.sweeps = sweeps;
    if (!(source_.in_place ? next_in_place(block, limit) : evaluate(block, limit))) return false;
    if (room_) leave_out(block);
  } while (block.size == 0);
  return true;
}

bool Blocks::evaluate(Block& block, int limit) {
  Evaluator& evaluator = *evaluator_;
  if (!tiles_.next(tile_, std::min(limit, evaluator.longest()))) return false;
  evaluator.run(tile_);
  block.size = tile_.size();
  block.x = evaluator.result(0);
  block.y = evaluator.result(request().is_pair() ? 1 : 0);

  // While this tile is reduced, fetch the next one of two of the inputs.
  block.ahead = reinterpret_cast<std::uintptr_t>(block.x);
  block.second_stream = 0;
  if (!tuning::prefetches_far()) block.sweeps *= tuning::near_tile_fraction;
  bool first = true;
  for (const Strided& input : evaluator.inputs()) {
    if (!input.is_contiguous()) continue;
    const auto next = reinterpret_cast<std::uintptr_t>(input.in_place({tile_.first + tile_.count}));
    if (!std::exchange(first, false)) {
      block.second_stream = next - block.ahead;
      break;
    }
    block.ahead = next;
  }
  return true;
}

void Blocks::leave_out(Block& block) {
  const Request& asked = request();
  const auto* where = asked.masked ? static_cast<const u8*>(evaluator_->result(asked.is_pair() ? 2 : 1)) : nullptr;
  if (zeros_allowed_) {
    const Blanked to{room_->x, asked.is_pair() ? room_->y : nullptr, room_->words_kept, false};
    skipped_ += blank_skipped(to, where, asked.skip_nan, asked.x_wide, block.x, block.y, block.size);
    block.x = room_->x;
    block.y = asked.is_pair() ? room_->y : room_->x;
    return;
  }
  // Where NaNs are common, they are not looked for before packing.
  if (thinned_ && !asked.masked && !asked.is_pair()) {
    const int size = pack_kept(room_->x, block.x, nullptr, width_, block.size);
    thinned_ = size < block.size;
    skipped_ += std::exchange(block.size, size) - size;
    block.x = block.y = room_->x;
    return;
  }
  const int skipped = mark_kept(room_->kept, where, asked.skip_nan, asked.x_wide, block.x, block.y, block.size);
  thinned_ = skipped > 0;
  if (!thinned_) return;
  skipped_ += skipped;
  if (asked.is_pair()) pack_kept(room_->y, block.y, room_->kept, width_, block.size);
  block.size = pack_kept(room_->x, block.x, room_->kept, width_, block.size);
  block.x = room_->x;
  block.y = asked.is_pair() ? room_->y : room_->x;
}

// NOLINTBEGIN(bugprone-unchecked-optional-access): unless elements come in order, there is an index
i64 Blocks::least_index() const { return ordered_ ? tile_.first - origin_ : source_.index->least(tile_); }

const i64* Blocks::indices() {
  indices_.resize(tile_.size());
  if (ordered_) {
    std::iota(indices_.begin(), indices_.end(), tile_.first - origin_);
  } else {
    source_.index->gather(indices_.data(), tile_);
  }
  if (thinned_ && !request().masked && !request().is_pair()) {
    const void* const x = source_.in_place ? x_ - i64{tile_.count} * width_ : evaluator_->result(0);
    mark_kept(room_->kept, nullptr, true, request().x_wide, x, x, tile_.size());
  }
  if (thinned_) pack_kept(indices_.data(), indices_.data(), room_->kept, sizeof(i64), tile_.size());
  return indices_.data();
}
// NOLINTEND(bugprone-unchecked-optional-access)

}  // namespace vexact::detail::cpu
