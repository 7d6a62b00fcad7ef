#include "cuda/algorithms.hpp"

#include "cuda/text.hpp"

namespace vexact::detail::cuda {
namespace {

std::string joined_text(const auto&... parts) { return std::move(Text().add(parts...).text); }

std::string name_of(const UnitKind& units) {
  return units.offset ? joined_text("Units<", *units.offset, ", ", units.sorted, ", ", units.one_strip, ">")
                      : "Units<void, 0, 0>";
}

}  // namespace

Algorithm by_blocks(Pass pass) {
  switch (pass.fold) {
    case Pass::Fold::enclose:
      return {joined_text("ByBlocks<EncloseOf<Source, ", pass.work, ">, ", pass.finishes, ">"), "by_blocks"};
    case Pass::Fold::exact:
      return {joined_text("ExactByBlocks<", pass.work, ", ", pass.finishes, ">"), "exact_by_blocks"};
    case Pass::Fold::distance:
      return {"ByBlocks<LargestGap>", "differences"};
    case Pass::Fold::compare:
      break;
  }
  return {joined_text("ByBlocks<Compare<", pass.actual, ", Source::ordered>>"), "differences"};
}

Algorithm by_teams(Work work, Type wide) {
  // Headed sums spill with 64 registers.
  return {joined_text("ByTeams<", work, ">"), "by_teams", team_block_threads,
          wide == Type::f64 && work != Work::extremes ? 768 : 1024};
}

Algorithm by_columns(Work work, Type wide, int packs, bool banded) {
  // Several folds and their loads need more than the usual 64 registers, and fewer threads leave fewer bands to join.
  const bool is_heavy = !banded || work == Work::stats || (wide != Type::f32 && work != Work::extremes);
  const int resident = !is_heavy ? 768 : (banded && work == Work::sum ? 640 : 512);
  return {joined_text("ByColumns<", work, ", ", packs, ", ", banded, ">"), "by_columns", team_block_threads, resident};
}

Algorithm join_bands(Work work, bool by_block) {
  return {joined_text("JoinBands<", work, ", ", by_block, ">"), "by_columns",
          by_block ? block_threads : team_block_threads};
}

Algorithm by_groups(Work work, Type wide, const UnitKind& units) {
  const bool is_light = wide == Type::f32 && work != Work::stats && !is_paired(work);
  const int resident = units.across ? (is_light ? 512 : 384) : (is_light ? 768 : 640);
  return {joined_text("ByGroups<", work, ", ", name_of(units), ", ", units.across, ", ", units.are_tiny, ">"),
          "by_groups", team_block_threads, resident};
}

Algorithm join_groups(Work work, const UnitKind& units) {
  return {joined_text("JoinGroups<", work, ", ", name_of(units), ", ", units.across, ">"), "by_groups",
          team_block_threads, 512};
}

Algorithm exact_by_pieces(Work work, const UnitKind& units) {
  return {joined_text("ExactByPieces<", work, ", ", name_of(units), ">"), "exact_by_pieces"};
}

Algorithm by_keys(Work work, bool counts) {
  return {joined_text("ByKeys<", work, ", ", counts, ">"), "by_keys", block_threads, 3 * block_threads};
}

Algorithm finish_keys(Work work) { return {joined_text("FinishKeys<", work, ">"), "by_keys", team_block_threads}; }

Algorithm assignment(const Source& source) {
  if (source.row_lanes == 0) return {"Assign", "sweep", source.threads};
  // A row and its weights are more than 64 registers, which small blocks can have with little loss.
  return {"ByRows", "by_rows", source.threads, source.threads <= 128 ? 640 : 1024};
}

}  // namespace vexact::detail::cuda
