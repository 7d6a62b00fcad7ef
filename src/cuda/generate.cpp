#include "cuda/generate.hpp"

#include <algorithm>
#include <cstdint>

namespace vexact::detail::cuda {
namespace {

/// Appends the statements that compute element k of a pack, as v0, v1, ...
void add_steps(Text& code, const Plan& plan, std::vector<u64>& words) {
  const Program& program = plan.program;
  for (std::size_t i = 0; i < program.steps.size(); ++i) {
    const Step& step = program.steps[i];
    code.add("    const ", step.type, " v", i, " = ");
    if (step.kind == Kind::load) {
      const Layout& input = program.inputs[step.input];
      code.add("loaded.in", step.input, input.is_index ? ".at(k)" : (is_scalar(plan, input) ? "" : ".at[k]"));
    } else {
      add_value(code, program, step, words);
    }
    code.add(";\n");
  }
}

}  // namespace

Layouts::Layouts(const Plan& plan, bool assigns, bool sorted_rows) {
  for (const Layout& output : plan.outputs) (assigns ? arrays : others).push_back(&output);
  for (const Layout& input : plan.program.inputs) {
    if (is_scalar(plan, input)) continue;
    const bool in_packs = !input.is_index && !(sorted_rows && input.axes[plan.kept - 1].stride == 0);
    (in_packs ? arrays : others).push_back(&input);
    input_bytes += in_packs ? size_of(input.type) : 0;
    input_words += in_packs ? (size_of(input.type) + 3) / 4 : 0;
  }
  if (plan.index) others.push_back(&*plan.index);
  for (const Layout* array : arrays) widest = std::max(widest, size_of(array->type));
}

int count_functions(const Program& program, Level least) {
  return static_cast<int>(std::ranges::count_if(program.steps, [&](const Step& step) {
    return step.kind == Kind::apply && is_function(step.op) && step.level >= least;
  }));
}

void add_constant(Text& code, std::string_view type, std::string_view name, int value) {
  code.add("  static constexpr ", type, " ", name, " = ", value, ";\n");
}

void add_word(Text& code, std::vector<u64>& words, u64 value) {
  code.add("word[", words.size(), "]");
  words.push_back(value);
}

void add_address(Text& code, std::vector<u64>& words, const Layout& layout) {
  add_word(code, words, reinterpret_cast<std::uintptr_t>(layout.data));
}

void add_name(Text& code, const Program& program, int step) {
  code.add("v", step, !program.folds.empty() && program.steps[step].level == Level::element ? "[k]" : "");
}

void add_value(Text& code, const Program& program, const Step& step, std::vector<u64>& words) {
  if (step.kind == Kind::constant) {
    add_word(code.add("scalar_in<", step.type, ">("), words, step.constant);
  } else if (step.kind == Kind::gather) {
    const Table& table = program.tables[step.input];
    add_address(code.add("picked<", step.type, ">("), words, table.array);
    add_word(code.add(", "), words, table.picked.size);
    table.picked.stride == 1 ? void(code.add(", 1")) : add_word(code.add(", "), words, table.picked.stride);
    code.add(", scalar_in<", step.type, ">(", step.constant, "U), ");
  } else if (step.kind == Kind::cast) {
    code.add("convert<", step.type, ">(");
  } else {
    step.kind == Kind::spread ? code.add("(") : code.add("op::", name_of(step.op), "(");
  }
  for (int i = 0; i < 3 && step.operands[i] >= 0; ++i) add_name(code.add(i > 0 ? ", " : ""), program, step.operands[i]);
  code.add(")");
}

bool is_scalar(const Plan& plan, const Layout& input) {
  return !input.is_index && (plan.results > 1 || plan.length > 1) && input.is_uniform();
}

void add_load(Text& code, const Plan& plan, const Walks& walks, std::vector<u64>& words) {
  Text loads;
  code.add("  template <int W> struct Loaded {\n");
  for (std::size_t i = 0; i < plan.program.inputs.size(); ++i) {
    const Layout& input = plan.program.inputs[i];
    loads.add("    loaded.in", i, " = ");
    if (input.is_index) {
      code.add("    Counting in", i, ";\n");
      loads.add("count_from<W, ", walks.walk_of(input), ">(*this, at);\n");
    } else if (is_scalar(plan, input)) {
      code.add("    ", input.type, " in", i, ";\n");
      add_address(loads.add("scalar_at<", input.type, ">("), words, input);
      loads.add(");\n");
    } else {
      code.add("    Pack<", input.type, ", W> in", i, ";\n");
      add_address(loads.add("read<", input.type, ", W, ", walks.walk_of(input), ">(*this, "), words, input);
      loads.add(", at);\n");
      if (i > 0 || size_of(input.type) > 1 || plan.program.steps.size() != 2) continue;
      // For a sum of just these, widened. Kept as bytes until then, the words would be taken apart and put together
      // again.
      code.add("    Pack<u32, (W + 3) / 4> words;\n");
      loads.add("    if constexpr (W >= 4) loaded.words = bit_cast<Pack<u32, W / 4>>(loaded.in0);\n");
    }
  }
  if (plan.index) {
    code.add("    Counting index;\n");
    loads.add("    loaded.index = count_from<W, ", walks.walk_of(*plan.index), ">(*this, at);\n");
  }
  code.add("  };\n  template <int W> VEXACT_DEVICE Loaded<W> load(const At& at) const {\n    Loaded<W> loaded{};\n",
           loads, "    return loaded;\n  }\n");
}

void add_item(Text& code, const Plan& plan, const Request& request, bool keyed, std::vector<u64>& words) {
  const std::vector<int>& results = plan.program.results;
  const int x = results[0];
  const int y = results[request.is_pair() ? 1 : 0];
  code.add("  using X = ", request.x_wide, ";\n  using Y = ", request.y_wide, ";\n",
           "  template <class L> VEXACT_DEVICE Item<X, Y> item(const L& loaded, int k) const {\n");
  add_steps(code, plan, words);
  code.add("    bool present = true;\n");
  if (request.masked) code.add("    present &= v", results[request.condition()], " != 0;\n");
  if (request.skip_nan) code.add("    present &= !is_nan(v", x, ") & !is_nan(v", y, ");\n");
  code.add("    return {v", x, ", v", y, ", ");
  keyed ? code.add("v", results.back()) : code.add(plan.index ? "loaded.index.at(k)" : "0");
  code.add(", present};\n  }\n");
}

void add_store(Text& code, const Plan& plan, const Walks& walks, std::vector<u64>& words) {
  const std::vector<Layout>& outputs = plan.outputs;
  code.add("  template <int W> VEXACT_DEVICE void store(const Loaded<W>& loaded, const At& at) const {\n");
  for (std::size_t i = 0; i < outputs.size(); ++i) code.add("    Pack<", outputs[i].type, ", W> out", i, ";\n");
  code.add("#pragma unroll\n    for (int k = 0; k < W; ++k) {\n");
  add_steps(code, plan, words);
  for (std::size_t i = 0; i < outputs.size(); ++i) code.add("    out", i, ".at[k] = v", plan.program.results[i], ";\n");
  code.add("    }\n");
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    add_address(code.add("    write<", outputs[i].type, ", W, ", walks.walk_of(outputs[i]), ">(*this, "), words,
                outputs[i]);
    code.add(", at, out", i, ");\n");
  }
  code.add("  }\n");
}

}  // namespace vexact::detail::cuda
