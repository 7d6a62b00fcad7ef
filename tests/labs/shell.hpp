#pragma once

#include <gtest/gtest.h>

#include <string>
#include <vector>

namespace vexact::test {

struct Outcome {
  int status = 0;
  /// Standard output and standard error together.
  std::string output;
};

/// Runs a command in the build's labs folder, which has the programs in cpu/ and gpu/. $LABS is their source folder.
/// $VEXACT_LAB_LAUNCHER, such as compute-sanitizer, goes before a GPU program that starts a command or follows a pipe.
Outcome shell(const std::string& command);

/// The groups of `pattern` in the output of a command that must end with `status` and match all of it. Else it throws.
std::vector<std::string> output_fields(const std::string& command, const std::string& pattern, int status = 0);

/// Whether a command exits with 1 after one line that names `cause`.
testing::AssertionResult refuses(const std::string& command, const std::string& cause);

/// A fixture that skips its tests where there is no GPU.
class GpuLab : public testing::Test {
 protected:
  void SetUp() override;
};

}  // namespace vexact::test
