#include "shell.hpp"

#include <sys/wait.h>

#include <algorithm>
#include <cstdio>
#include <regex>
#include <stdexcept>

#include "vexact/device.hpp"

namespace vexact::test {

Outcome shell(const std::string& command) {
  const std::string script = "exec 2>&1; unset MAKEFLAGS; LABS='" LABS_SOURCE "'; cd '" LABS_BINARY "' || exit; " +
                             std::regex_replace(command, std::regex(R"((^|\| )gpu/)"), "$1$$VEXACT_LAB_LAUNCHER gpu/");
  std::FILE* const pipe = popen(script.c_str(), "r");  // NOLINT(bugprone-command-processor): as a user runs the labs
  if (pipe == nullptr) throw std::runtime_error("cannot run " + command);
  Outcome outcome;
  for (int c = std::fgetc(pipe); c != EOF; c = std::fgetc(pipe)) outcome.output += static_cast<char>(c);
  const int status = pclose(pipe);
  outcome.status = WIFEXITED(status) ? WEXITSTATUS(status) : -1;
  return outcome;
}

std::vector<std::string> output_fields(const std::string& command, const std::string& pattern, int status) {
  const Outcome outcome = shell(command);
  std::smatch match;
  if (outcome.status != status || !std::regex_match(outcome.output, match, std::regex(pattern))) {
    throw std::runtime_error(command + " exited with " + std::to_string(outcome.status) + " and printed\n" +
                             outcome.output + "\nwhich should match\n" + pattern);
  }
  return {match.begin() + 1, match.end()};
}

testing::AssertionResult refuses(const std::string& command, const std::string& cause) {
  const auto [status, output] = shell(command);
  const bool one_line = std::ranges::count(output, '\n') == 1 && output.ends_with('\n');
  return testing::AssertionResult(status == 1 && one_line && output.find(cause) != std::string::npos)
         << command << " exited with " << status << " and printed\n"
         << output;
}

void GpuLab::SetUp() {
  if (!Device::best().is_cuda()) GTEST_SKIP() << "this lab needs a GPU";
}

}  // namespace vexact::test
