#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/request.hpp"
#include "cuda/text.hpp"
#include "cuda/walks.hpp"

namespace vexact::detail::cuda {

/// A kernel's source of elements (see kernels/source.cuh), as the host sees it. Its code depends only on a program's
/// steps and types, the number of axes, and which arrays have equal, unit or aligned strides. Addresses, sizes, strides
/// and scalars are among its words.
class Source {
 public:
  /// For a fold whose packs lie along each result. With `plain`, it is the `PlainSource` of the request's arrays.
  Source(const Request& request, bool plain);
  /// For `ByColumns`, whose threads each fold `folds` results.
  struct Across {
    int folds;
  };
  Source(const Request& request, Across across);
  /// For groups, whose elements come from any place on: in aligned packs, if those can be had; or one by one; or in
  /// packs and with their keys.
  enum class Ragged : u8 { no, packs, singles, keyed };
  Source(const Request& request, Ragged ragged);
  /// For `Assign`; or if the plan has folds, for `ByRows`.
  explicit Source(const Plan& plan);
  /// Whether such a plan's rows fit in the registers of a block, or of a cluster of them.
  static bool holds_rows(const Plan& plan, bool in_clusters);

  /// How `lanes` threads go through a result together.
  [[nodiscard]] Sweep sweep(int lanes) const;
  /// How many turns that takes them.
  [[nodiscard]] i64 turns(int lanes) const;
  /// The elements that a thread takes in a turn.
  [[nodiscard]] int turn() const { return packed_ ? width * unroll : singles_in_flight(width, unroll); }
  /// The blocks that share a fused row, or 1.
  [[nodiscard]] int cluster_blocks() const { return greater_of(row_lanes / threads, 1); }

  /// The definition of `struct Source`, unless it is plain.
  std::string code;
  std::vector<u64> words;
  int threads = block_threads;
  /// The threads that share a fused row, or 0.
  int row_lanes = 0;
  int width = 1;
  int unroll = 1;
  /// Its arithmetic needs more registers than two blocks on a multiprocessor can have.
  bool is_long = false;
  /// It has so little in flight and to compute that twice the usual threads both fit and are needed.
  bool is_light = false;
  /// How many of its steps are correctly rounded functions.
  int functions = 0;

 private:
  void generate(const Plan& plan, const Request* request, std::optional<Across> across);
  /// `input_bytes` are those of one element of each array.
  void fit_assignment(const Plan& plan, std::size_t steps, int input_bytes);
  [[nodiscard]] int unroll_for(const Request& request, std::optional<Across> across, int input_bytes) const;
  void generate_rows(const Plan& plan);
  /// What all code begins and ends with. `own` are the words that its members read.
  [[nodiscard]] Text opening(const Plan& plan, const Walks& walks, std::size_t axis) const;
  void close(Text& text, const Walks& walks, std::vector<u64>& own);

  i64 length_ = 0;
  bool assigns_ = false;
  Ragged ragged_ = Ragged::no;
  /// The size of the last axis, if the source goes by runs.
  i64 run_ = 0;
  bool crossed_ = false;
  bool packed_ = false;
  u32 phase_ = 0;
};

}  // namespace vexact::detail::cuda
