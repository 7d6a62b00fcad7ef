// The word functions beside scalar loops, all on one thread. Given the path of the command, it also times
// `vexact words count` beside `wc -w`.

#include <unistd.h>

#include <cstdio>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

#include "measure.hpp"
#include "vexact/words.hpp"
#include "words_text.hpp"

namespace vexact::bench {
namespace {

void time_functions(const Sample& sample) {
  constexpr double target = 4;
  constexpr RunOptions one_thread{.threads = 1};
  const Bytes text = random_words(text_bytes, sample.longest);
  std::vector<int> ours(text.size());
  std::vector<int> theirs(text.size());
  const auto row = [&](const std::string& work, const std::function<void()>& run, const std::function<void()>& loop) {
    run();
    loop();
    require(ours == theirs, work);
    print_row(work + ", " + sample.name, text_bytes, {{"vexact", run}, {"scalar loop", loop}}, target, 7);
  };
  row(
      "count", [&] { ours[0] = static_cast<int>(words::count(text, one_thread)); },
      [&] { theirs[0] = static_cast<int>(scalar_count(text)); });
  row("heads", [&] { words::heads_into(ours, text, one_thread); }, [&] { scalar_heads(theirs.data(), text); });
  row(
      "positions", [&] { words::positions_into(ours, text, one_thread); },
      [&] { scalar_positions(theirs.data(), text); });
}

long long number_printed_by(const std::string& command) {
  std::array<char, 32> line{};
  std::FILE* output = popen(command.c_str(), "r");  // NOLINT(bugprone-command-processor): the peer is a command
  require(output != nullptr && std::fgets(line.data(), line.size(), output) != nullptr && pclose(output) == 0, command);
  return std::stoll(line.data());
}

void time_command(const std::string& program) {
  const Bytes text = random_words(200'000'000, 10);
  const auto path = std::filesystem::temp_directory_path() / ("vexact-words-" + std::to_string(getpid()));
  std::ofstream(path, std::ios::binary).write(reinterpret_cast<const char*>(text.data()), std::ssize(text));
  const std::int64_t words = scalar_count(text);
  const auto contender = [&](const std::string& name, const std::string& command) {
    return Contender{name, [=] { require(number_printed_by(command + " '" + path.string() + "'") == words, name); }};
  };
  print_row("`vexact words count`, 200 MB", static_cast<double>(text.size()),
            {contender("vexact", "'" + program + "' words count"), contender("`wc -w`", "wc -w")}, 20, 3);
  std::filesystem::remove(path);
}

}  // namespace
}  // namespace vexact::bench

int main(int argc, char** argv) {
  namespace bench = vexact::bench;
  bench::print_header();
  for (const bench::Sample& sample : bench::samples) bench::time_functions(sample);
  if (argc > 1) bench::time_command(argv[1]);
}
