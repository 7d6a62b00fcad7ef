// The source of a fused row, for kernels/by_rows.cuh.

#include <algorithm>
#include <bit>
#include <string>

#include "core/rows.hpp"
#include "cuda/generate.hpp"
#include "cuda/source.hpp"
#include "cuda/tuning.hpp"

namespace vexact::detail::cuda {
namespace {

/// Writes `run`. A step comes just before the first fold or store that needs it, so that its values take registers no
/// sooner.
class RowWriter {
 public:
  RowWriter(Text& code, const Plan& plan, const Walks& walks, std::vector<u64>& words)
      : code_(code),
        plan_(plan),
        program_(plan.program),
        walks_(walks),
        words_(words),
        written_(program_.steps.size()) {}

  void write() {
    code_.add("  template <class Row> VEXACT_DEVICE void run(const Row& row) const {\n");
    for (std::size_t i = 0; i < program_.folds.size(); ++i) {
      write_steps(program_.folds[i].operands);
      write_fold(i);
    }
    write_steps(program_.results);
    for (std::size_t i = 0; i < plan_.outputs.size(); ++i) {
      code_.add("    row.template ", gives_rows(plan_) ? "store_one<" : "store<", walks_.walk_of(plan_.outputs[i]),
                ">(");
      add_address(code_, words_, plan_.outputs[i]);
      code_.add(", v", program_.results[i], ");\n");
    }
    code_.add("  }\n");
  }

 private:
  /// Writes these, and what they need. Those of elements share a loop, up to the next function.
  void write_steps(std::span<const int> wanted) {
    std::vector<bool> needed(program_.steps.size());
    const auto need = [&](std::span<const int> steps) {
      for (const int step : steps) {
        if (step >= 0 && !written_[step]) needed[step] = true;
      }
    };
    need(wanted);
    for (std::size_t i = needed.size(); i-- > 0;) {
      if (needed[i]) need(program_.steps[i].operands);
    }
    Text loop;
    for (std::size_t i = 0; i < needed.size(); ++i) {
      if (needed[i]) write_step(static_cast<int>(i), loop);
    }
    close(loop);
  }

  void close(Text& loop) {
    if (loop.text.empty()) return;
    code_.add("#pragma unroll\n    for (int k = 0; k < Row::size; ++k) {\n", loop, "    }\n");
    loop.text.clear();
  }

  void write_step(int number, Text& loop) {
    const Step& step = program_.steps[number];
    const bool of_elements = step.level == Level::element;
    written_[number] = true;
    code_.add("    ", step.type, " v", number, of_elements ? "[Row::size];\n" : " = ");
    const Layout* const input = step.kind == Kind::load ? &program_.inputs[step.input] : nullptr;
    if (of_elements && step.kind == Kind::apply && is_function(step.op)) {
      close(loop);
      std::string name(name_of(step.op));
      name[0] = static_cast<char>(name[0] - 'a' + 'A');
      code_.add("    functions::round_each<functions::", name, ">(v", step.operands[0], ", v", number, ");\n");
    } else if (const int divisor = shared_divisor(step); divisor >= 0) {
      close(loop);
      code_.add("    divide_each(v", step.operands[0], ", v", divisor, ", v", number, ");\n");
    } else if (input == nullptr) {
      add_value(of_elements ? loop.add("      v", number, "[k] = ") : code_, program_, step, words_);
      (of_elements ? loop : code_).add(";\n");
    } else if (input->is_index) {
      loop.add("      v", number, "[k] = row.template index<", walks_.walk_of(*input), ">(k);\n");
    } else if (of_elements) {
      add_address(code_.add("    row.template load<", walks_.walk_of(*input), ">("), words_, *input);
      code_.add(", v", number, ");\n");
    } else {
      add_address(code_.add("scalar_at<", step.type, ">("), words_, *input);
      code_.add(");\n");
    }
  }

  /// If the step divides elements of f32 by their row's value, that value's step; or else -1.
  [[nodiscard]] int shared_divisor(const Step& step) const {
    if (step.kind != Kind::apply || step.op != Op::divide || step.type != Type::f32) return -1;
    const Step& divisor = program_.steps[step.operands[1]];
    const bool is_shared = divisor.kind == Kind::spread && program_.steps[step.operands[0]].level == Level::element;
    return is_shared ? divisor.operands[0] : -1;
  }

  void write_fold(std::size_t number) {
    const RowFold& fold = program_.folds[number];
    const auto [x, second, where] = fold.operands;
    const int y = second >= 0 ? second : x;
    Text present;
    present.add("[&](int k) { return true");
    if (where >= 0) present.add(" && v", where, "[k] != 0");
    if (fold.skip_nan) present.add(" && !is_nan(v", x, "[k]) && !is_nan(v", y, "[k])");
    present.add("; }, ");

    code_.add("    const auto f", number, " = row.template ");
    if (needs_extremes(fold.work)) {
      const bool indexed = gives_index(fold.wanted.back().reduction);
      code_.add("extreme<", is_least(fold.wanted[0].reduction), ", ", indexed, ">(v", x, ", ", present);
    } else {
      code_.add("sums<", fold.work, ", ", where >= 0 || fold.skip_nan, ">(v", x, ", v", y, ", ", present);
      add_word(code_, words_, fold.ddof);
      code_.add(", ");
    }
    for (const Wanted& each : fold.wanted) code_.add(&each == fold.wanted.data() ? "Asked<" : ", ", "Wanted", each);
    code_.add(">());\n");
    for (std::size_t i = 0; i < fold.steps.size(); ++i) {
      const Type type = fold.wanted[i].type;
      code_.add("    const ", type, " v", fold.steps[i], " = scalar_in<", type, ">(f", number, ".bits[", i, "]);\n");
      written_[fold.steps[i]] = true;
    }
  }

  Text& code_;
  const Plan& plan_;
  const Program& program_;
  const Walks& walks_;
  std::vector<u64>& words_;
  std::vector<bool> written_;
};

i64 widest_fold(const Program& program) {
  int widest = 0;
  for (const RowFold& fold : program.folds) widest = std::max(widest, size_of(program.steps[fold.operands[0]].type));
  return widest;
}

/// Of a fused row that is not too long for that. Each has a copy of every function's code, so those have fewer.
i64 elements_for_thread(const Program& program) {
  return tuning::row_bytes / widest_fold(program) >> std::min(count_functions(program, Level::element), 2);
}

/// The same for a longer one.
i64 most_for_thread(const Program& program) {
  return std::min(2 * elements_for_thread(program), tuning::row_bytes / widest_fold(program));
}

}  // namespace

bool Source::holds_rows(const Plan& plan, bool in_clusters) {
  const Program& program = plan.program;
  return plan.length <=
             most_for_thread(program) * tuning::most_row_lanes * (in_clusters ? tuning::most_row_blocks : 1) &&
         program.steps.size() <= tuning::longest_unrolled;
}

void Source::generate_rows(const Plan& plan) {
  const Layouts layouts(plan, !gives_rows(plan), false);
  const std::size_t axis = plan.kept;
  functions = count_functions(plan.program);
  const auto usual = static_cast<int>(elements_for_thread(plan.program));
  width = std::min(pack_bytes / std::max(layouts.widest, 2),
                   static_cast<int>(std::min<i64>(plan.length & -plan.length, usual)));
  Walks walks(layouts.arrays, layouts.others, plan.sizes, axis, width, true);
  if (!walks.all_packed) {
    width = 1;
    walks = Walks(layouts.arrays, layouts.others, plan.sizes, axis, width, true);
  }
  const auto lanes_for = [&](i64 each) { return static_cast<int>(std::bit_ceil<u64>(divide_up(plan.length, each))); };
  // A cluster waits long at its barriers, so it has the fewest threads, and leaves room for another to work meanwhile.
  const int fewest = lanes_for(most_for_thread(plan.program));
  const int blocks = fewest > tuning::most_row_lanes ? tuning::most_row_blocks : 1;
  row_lanes = blocks > 1 ? fewest : std::min(lanes_for(usual), tuning::most_row_lanes);
  threads = row_lanes > warp_threads ? row_lanes / blocks : team_block_threads;
  const auto packs = static_cast<int>(divide_up(plan.length, i64{row_lanes} * width));

  Text text = opening(plan, walks, axis);
  add_constant(text, "int", "lanes", row_lanes);
  add_constant(text, "int", "blocks", cluster_blocks());
  add_constant(text, "int", "packs", packs);
  add_constant(text, "bool", "is_full", i64{row_lanes} * packs * width == plan.length);
  std::vector<u64> own;
  RowWriter(text, plan, walks, own).write();
  close(text, walks, own);
}

}  // namespace vexact::detail::cuda
