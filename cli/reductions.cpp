#include <array>
#include <memory>
#include <string>

#include "files.hpp"
#include "format.hpp"
#include "io/error.hpp"
#include "subcommands.hpp"
#include "totals.hpp"

namespace vexact::cli {

namespace {

struct Arguments {
  std::string file = "-";
  std::string other_file;
  bool all = false;
  JobOptions job;
  FileOptions files;
};

Scalar reduce_one(Reduction reduction, Arguments& arguments) {
  Job job(arguments.job);
  const std::unique_ptr<io::Reader> reader = arguments.files.open(arguments.file);
  if (arguments.all) return total_all(*reader, job, reduction).first.value();
  keep_only_array(*reader);
  const Total total = total_each(*reader, job, reduction).front();
  require_supported(*reader);
  return total.value();
}

Scalar reduce_two(Reduction reduction, Arguments& arguments) {
  Job job(arguments.job);
  const Vector a = load_vector(arguments.file, arguments.file, arguments.files, job);
  const Vector b = load_vector(arguments.other_file, arguments.other_file, arguments.files, job);
  return job.reduce(reduction, paired(std::array{&a, &b}, job));
}

void declare(const Command& command, Reduction reduction) {
  const auto arguments = std::make_shared<Arguments>();
  if (reduction == Reduction::dot) {
    command.required("A", &arguments->file, file_help);
    command.required("B", &arguments->other_file, "As many elements as A");
  } else {
    command.option("FILE", &arguments->file, file_help);
    command.option("--all", &arguments->all, all_help);
  }
  arguments->job.declare_reductions(command);
  arguments->job.declare_running(command);
  arguments->files.declare(command);
  command.action([arguments, reduction] {
    try {
      print_value((reduction == Reduction::dot ? reduce_two : reduce_one)(reduction, *arguments), arguments->job.json);
    } catch (const OverflowError& error) {
      throw io::FileError(arguments->file == "-" ? "standard input" : arguments->file, "{} (--as f64 rounds it)",
                          error.what());
    }
    return Status::done;
  });
}

}  // namespace

void add_reductions(const Command& vexact) {
  declare(vexact.subcommand("sum", "Print the sum", "  vexact sum data.npy --as f64\n  seq 100 | vexact sum"),
          Reduction::sum);
  declare(vexact.subcommand("norm", "Print the Euclidean norm",
                            "  vexact norm arrays.npz:weights\n  vexact norm model.safetensors --all"),
          Reduction::norm);
  declare(vexact.subcommand("dot", "Print the sum of the exact products",
                            "  vexact dot a.npy b.npy\n  vexact dot orders.csv:price orders.csv:quantity"),
          Reduction::dot);
}

}  // namespace vexact::cli
