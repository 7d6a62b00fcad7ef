#pragma once

// The command line. CLI11 is slow to compile, so it stays behind this one small class.

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace CLI {
class App;
}

namespace vexact::cli {

/// The exit status, as `cmp` has it.
enum class Status : std::uint8_t { done = 0, different = 1, error = 2 };

/// The command or one of its subcommands, while its options are being declared.
class Command {
 public:
  /// Where an option's value goes. A `bool` makes a flag and a vector may be repeated. Numbers cannot be negative.
  using Target = std::variant<bool*, std::string*, std::vector<std::string>*, std::optional<std::string>*,
                              std::int64_t*, std::optional<std::int64_t>*, double*>;

  /// Declares the subcommands through `declare`, then reads the arguments and runs the one that they name.
  static Status run(int argc, char** argv, const std::string& summary, const std::string& examples,
                    const std::function<void(Command)>& declare);

  [[nodiscard]] Command subcommand(const std::string& name, const std::string& summary,
                                   const std::string& examples) const;
  /// The same command, with the options declared through it listed under a heading.
  [[nodiscard]] Command group(const std::string& heading) const;

  /// `names` is "-o,--output VALUE", "--flag", or "FILE" for a positional argument.
  void option(const std::string& names, Target target, const std::string& help) const;
  void required(const std::string& names, Target target, const std::string& help) const;

  /// What the subcommand does once every target is filled. It must keep the targets alive.
  void action(std::function<Status()> body) const;

 private:
  Command(CLI::App* app, Status* status) : app_(app), status_(status) {}

  void add(const std::string& names, Target target, const std::string& help, bool is_required) const;

  CLI::App* app_;
  Status* status_;
  std::string heading_ = "Options";
};

}  // namespace vexact::cli
