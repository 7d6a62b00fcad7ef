#include <fmt/format.h>

#include <memory>
#include <string>
#include <vector>

#include "destination.hpp"
#include "formula.hpp"
#include "io/utf8.hpp"
#include "subcommands.hpp"

namespace vexact::cli {

namespace {

constexpr const char* examples = R"(  vexact eval 'norm(a - b) / norm(b)' a=output.npy b=reference.npy
  vexact eval '(x - mean(x)) / stdev(x, ddof=1)' x=table.csv:height -o scaled.npy
  vexact eval 'x / norm(x, axis=-1, keepdims=true)' x=embeddings.npy -o unit.npy
  vexact eval 'softmax(x / 0.7)' x=logits.npy -o probabilities.npy
  vexact eval 'count(w, where=abs(w) > 1 | !isfinite(w))' w=model.safetensors:head.weight
  vexact eval 'stdev(x, window=20, ddof=1)' x=prices.csv:close
  vexact eval 'mean(x, weights=w, by=k)' x=sales.csv:price w=sales.csv:units k=sales.csv:shop

Operators:   | then & then < <= > >= == != then + - then * / then - ! (the last bind tightest)
Functions:   {} iota() iota(N) take(x, i, axis=0)
Casts:       {}
Reductions:  {}
Quantiles:   median(x) quantile(x, 0.9) quantile(x, q=(0.1, 0.9)), which take no groups or window
Arrays:      cumsum(x) cumsum(x, axis=0) matmul(a, b)
Rows:        softmax(x, axis=-1) log_softmax(x, axis=-1) logsumexp(x, axis=-1, keepdims=false)
             rms_norm(x, weight=W, eps=1e-6) layer_norm(x, weight=W, bias=B, eps=1e-5), which need only x
Keywords:    axis=1 axis=(0, 2) keepdims=true where=CONDITION skip_nan=true dtype=f64 ddof=1
             by=KEYS groups=N offsets=OFFSETS window=N weights=WEIGHTS)";

struct Arguments {
  std::string expression;
  std::vector<std::string> bindings;
  std::optional<std::string> output;
  bool broadcast = false;
  RunnerOptions runner;
  FileOptions files;
};

/// The file of each name that the expression uses. Every name is checked before any file is read.
std::map<std::string, std::string> files_of(const std::vector<Symbol>& symbols,
                                            const std::vector<std::string>& bindings) {
  std::map<std::string, std::string> given;
  for (const std::string& binding : bindings) {
    const std::size_t equals = binding.find('=');
    const std::string name = binding.substr(0, equals);
    if (equals == std::string::npos || !is_array_name(name)) {
      throw ValueError(fmt::format("eval: {} is not NAME=FILE", io::cited(binding)));
    }
    if (!given.emplace(name, binding.substr(equals + 1)).second) throw ValueError("eval: " + name + " is given twice");
  }
  std::map<std::string, std::string> used;
  for (const Symbol& symbol : symbols) {
    const auto* name = std::get_if<std::string>(&symbol.meaning);
    if (name == nullptr) continue;
    if (!given.contains(*name)) {
      throw ExpressionError(symbol.column, fmt::format("unknown name {}; give it as {}=FILE", io::cited(*name), *name));
    }
    used.emplace(*name, given[*name]);
  }
  return used;
}

void run(Arguments& arguments) {
  const std::vector<Symbol> symbols = parse_expression(arguments.expression);
  const std::map<std::string, std::string> files = files_of(symbols, arguments.bindings);
  Destination destination(arguments.output, arguments.runner.json);
  Runner runner(arguments.runner);
  Variables variables;
  for (const auto& [name, file] : files) {
    variables.emplace(
        name, load_value(file, fmt::format("{}={}", name, file), arguments.files, Missing::nan_in_formula, runner));
  }
  arguments.files.note_unmatched(runner.notes);
  destination.write(evaluate(symbols, variables, arguments.broadcast, runner), runner);
}

}  // namespace

void add_eval(const Command& vexact) {
  const Command command = vexact.subcommand("eval", "Evaluate an expression over arrays, fused and exact",
                                            fmt::format(examples, function_names(), cast_names(), reduction_names()));
  const auto arguments = std::make_shared<Arguments>();
  command.required("EXPRESSION", &arguments->expression, "Element-wise steps and reductions, nested as you like");
  command.option("ARRAYS NAME=FILE", &arguments->bindings, "The array that each name stands for");
  command.option("-o,--output FILE", &arguments->output, "Write the result as .npy");
  command.option("--broadcast", &arguments->broadcast, "Broadcast arrays of one size too, instead of pairing them");
  arguments->runner.declare_reductions(command);
  arguments->runner.declare_ddof(command);
  arguments->runner.declare_running(command);
  arguments->files.declare(command);
  command.action([arguments] {
    run(*arguments);
    return Status::done;
  });
}

}  // namespace vexact::cli
