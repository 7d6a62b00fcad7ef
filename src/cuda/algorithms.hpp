#pragma once

// The kernel templates of kernels/, by name.

#include "cuda/kernel.hpp"

namespace vexact::detail::cuda {

/// A pass of blocks that share a result.
struct Pass {
  enum class Fold : u8 { enclose, exact, distance, compare };

  Fold fold;
  /// For `enclose` and `exact`.
  Work work = Work::products;
  bool finishes = false;
  /// For `compare`.
  Type actual = Type::f64;
};

Algorithm by_blocks(Pass pass);
Algorithm by_teams(Work work, Type wide);
Algorithm by_columns(Work work, Type wide, int packs, bool banded);
Algorithm join_bands(Work work, bool by_block);

/// What `Units` is made from, and whether the strips are columns.
struct UnitKind {
  /// Absent if there is one group of everything.
  std::optional<Type> offset;
  bool sorted;
  bool across;
  bool one_strip = false;
  /// They are sums of only a few elements, on average.
  bool are_tiny = false;
};

Algorithm by_groups(Work work, Type wide, const UnitKind& units);
Algorithm join_groups(Work work, const UnitKind& units);
Algorithm exact_by_pieces(Work work, const UnitKind& units);
Algorithm by_keys(Work work, bool counts);
Algorithm finish_keys(Work work);

Algorithm assignment(const Source& source);

}  // namespace vexact::detail::cuda
