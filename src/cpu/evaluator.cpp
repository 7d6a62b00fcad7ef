#include "cpu/evaluator.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "core/visit.hpp"
#include "cpu/strided.hpp"

namespace vexact::detail::cpu {
namespace {

constexpr std::size_t cache_line = 64;

void fill(void* tile, const Step& constant, int count) {
  visit(constant.type, [&](auto value) {
    std::memcpy(&value, &constant.constant, sizeof value);
    std::fill_n(static_cast<decltype(value)*>(tile), count, value);
  });
}

}  // namespace

Evaluator::Evaluator(const Program& program, int tile, bool detach_results)
    : program_(program), slots_(program.steps.size()) {
  const std::size_t tile_bytes = divide_up(tile * i64{sizeof(f64)}, cache_line) * cache_line;
  const std::size_t bytes = assign_tiles(detach_results) * tile_bytes;
  std::size_t space = bytes + cache_line;
  memory_ = std::make_unique_for_overwrite<std::byte[]>(space);
  void* tiles = memory_.get();
  std::align(cache_line, bytes, tiles, space);

  for (std::size_t i = 0; i < slots_.size(); ++i) {
    const Step& step = program.steps[i];
    Slot& slot = slots_[i];
    if (slot.tile >= 0) slot.value = static_cast<std::byte*>(tiles) + slot.tile * tile_bytes;
    if (step.kind == Kind::constant) fill(slot.value, step, tile);
    if (step.kind == Kind::load && slot.uniform)
      gather(slot.value, {program.inputs[step.input].data, step.type, {}}, 0, tile);
    if (step.kind == Kind::cast) slot.loop = cast_loop(step.type, program.steps[step.operands[0]].type);
    if (step.kind == Kind::apply) {
      slot.loop = apply_loop(step.op, program.steps[step.operands[step.op == Op::where ? 1 : 0]].type);
    }
  }
}

/// A tile is reused once its step's last reader has run, so a long program still works within the cache.
int Evaluator::assign_tiles(bool detach_results) {
  const int steps = static_cast<int>(slots_.size());
  std::vector<int> last_reader(slots_.size());
  for (int i = 0; i < steps; ++i) {
    for (const int operand : program_.steps[i].operands) {
      if (operand >= 0) last_reader[operand] = i;
    }
  }
  for (const int result : program_.results) last_reader[result] = steps;

  int tiles = 0;
  std::vector<int> spare;
  for (int i = 0; i < steps; ++i) {
    const Step& step = program_.steps[i];
    Slot& slot = slots_[i];
    const Layout* input = step.kind == Kind::load ? &program_.inputs[step.input] : nullptr;
    if (input != nullptr && input->is_contiguous() && !(detach_results && last_reader[i] == steps)) continue;
    slot.uniform = step.kind == Kind::constant || (input != nullptr && input->is_uniform());
    if (slot.uniform || spare.empty()) {
      slot.tile = tiles++;
    } else {
      slot.tile = spare.back();
      spare.pop_back();
    }
    for (const int operand : step.operands) {
      if (operand < 0 || last_reader[operand] != i || slots_[operand].uniform || slots_[operand].tile < 0) continue;
      spare.push_back(slots_[operand].tile);
      last_reader[operand] = steps;  // it may be named twice
    }
  }
  return tiles;
}

void Evaluator::run(i64 first, int count, void* destination) {
  if (destination != nullptr && slots_.back().loop != nullptr) slots_.back().value = destination;
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    const Step& step = program_.steps[i];
    Slot& slot = slots_[i];
    const auto operand = [&](int which) {
      return step.operands[which] < 0 ? nullptr : slots_[step.operands[which]].value;
    };
    if (slot.loop != nullptr) {
      slot.loop(slot.value, operand(0), operand(1), operand(2), count);
    } else if (step.kind == Kind::iota) {
      std::iota(static_cast<i64*>(slot.value), static_cast<i64*>(slot.value) + count, first);
    } else if (slot.tile < 0) {
      slot.value = address_of(program_.inputs[step.input], first);
    } else if (!slot.uniform) {
      gather(slot.value, program_.inputs[step.input], first, count);
    }
  }
}

}  // namespace vexact::detail::cpu
