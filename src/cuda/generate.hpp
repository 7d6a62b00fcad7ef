#pragma once

// The members of a source that a program decides. Each appends to `words` the addresses and scalars that it reads.

#include <vector>

#include "core/request.hpp"
#include "cuda/text.hpp"
#include "cuda/walks.hpp"

namespace vexact::detail::cuda {

/// Whether an input is one element that stands for all of many, and so has no walk.
bool is_scalar(const Plan& plan, const Layout& input);

/// A plan's layouts, as `Walks` takes them.
struct Layouts {
  /// Keys that have been sorted are not read, so with `sorted_rows` what is the same along a row counts for nothing.
  Layouts(const Plan& plan, bool assigns, bool sorted_rows);

  std::vector<const Layout*> arrays;
  std::vector<const Layout*> others;
  int widest = 0;
  /// Of one element of each.
  int input_bytes = 0;
  /// The registers that those take.
  int input_words = 0;
};

/// The correctly rounded functions among the steps of at least that level.
int count_functions(const Program& program, Level least = Level::nothing);

void add_constant(Text& code, std::string_view type, std::string_view name, int value);
/// An expression for one more word.
void add_word(Text& code, std::vector<u64>& words, u64 value);
void add_address(Text& code, std::vector<u64>& words, const Layout& layout);
/// What a step's value is called. In a program with folds, those of elements are arrays, and this is the k-th.
void add_name(Text& code, const Program& program, int step);
/// An expression for a step that is no load or reduction.
void add_value(Text& code, const Program& program, const Step& step, std::vector<u64>& words);

/// `Loaded` and `load`.
void add_load(Text& code, const Plan& plan, const Walks& walks, std::vector<u64>& words);
/// `X`, `Y` and `item`, which if it is `keyed` gives the key in place of the index.
void add_item(Text& code, const Plan& plan, const Request& request, bool keyed, std::vector<u64>& words);
/// `store`.
void add_store(Text& code, const Plan& plan, const Walks& walks, std::vector<u64>& words);

}  // namespace vexact::detail::cuda
