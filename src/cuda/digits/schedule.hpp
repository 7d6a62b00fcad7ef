#pragma once

#include "core/digits/kernels.hpp"
#include "cuda/kernel.hpp"
#include "cuda/kernels/digits_launch.hpp"

namespace vexact::detail::cuda {

/// How a GPU with so many multiprocessors adds a request's terms to some planes.
class DigitSchedule {
 public:
  DigitSchedule(const Request& request, const digits::Planes& planes, int multiprocessors);

  Source source;
  Algorithm algorithm{.file = "digits", .threads = team_block_threads, .launch = "AddDigits"};
  /// All but `undoing` and `seen`.
  AddDigits launch{};
  i64 blocks = 0;

 private:
  void by_rows(const Plan& plan, const std::string& fold, i64 warps);
  void by_columns(const Plan& plan, const std::string& fold, i64 warps);
};

/// All that NVRTC needs for the kernel that takes a `FinishDigits`.
std::string code_to_finish(Wanted wanted);

}  // namespace vexact::detail::cuda
