#include "cuda/generate.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

#include "vexact/error.hpp"

namespace vexact::detail::cuda {
namespace {

/// A longer program is bound by arithmetic, and unrolling it would only slow the compiler.
constexpr std::size_t longest_unrolled = 64;
/// CUDA's limit on a kernel's parameters.
constexpr std::size_t most_parameter_bytes = 32764;

std::string_view stored_name(Type type) { return name_of(type == Type::boolean ? Type::u8 : type); }

class Text {
 public:
  template <class... Part>
  void add(const Part&... parts) {
    (append(parts), ...);
  }

  std::string text;

 private:
  void append(std::string_view part) { text += part; }
  void append(const Text& part) { text += part.text; }
  void append(Type type) { text += stored_name(type); }
  void append(std::integral auto number) { text += std::to_string(number); }
};

/// Whether the kernel is an integer sum of bytes. A cast saturates, so a widened byte still fits one.
bool sums_bytes(const Program& program, Pass pass) {
  const Step& result = program.steps[program.results.front()];
  return pass.family == Family::exact && pass.work == Work::sum && result.kind == Kind::cast &&
         !is_float(result.type) && size_of(program.steps[result.operands[0]].type) == 1;
}

void choose_shape(const Program& program, std::span<const Layout> outputs, Arguments& arguments) {
  if (program.steps.size() > longest_unrolled) return;
  int widest = 0;
  int input_bytes = 0;
  bool shaped = false;
  for (const std::span<const Layout> layouts : {std::span(program.inputs), outputs}) {
    for (const Layout& layout : layouts) {
      if (layout.axes.empty()) continue;
      widest = std::max(widest, size_of(layout.type));
      shaped = shaped || layout.axes.size() > 1;
      if (layouts.data() != outputs.data()) input_bytes += size_of(layout.type);
    }
  }
  // Sixteen one-byte elements to a pack would quadruple the code for no more speed.
  arguments.width = shaped || widest == 0 ? 1 : pack_bytes / std::max(widest, 2);
  if (outputs.empty() || arguments.width == 1) {
    arguments.unroll = packs_in_flight(input_bytes * arguments.width);
  } else {
    arguments.threads = assign_threads;
  }
}

/// Appends an expression for the pack of an array at `index`.
void add_pack(Text& code, const Layout& layout, Arguments& arguments) {
  code.add("pack_at<", layout.type, ", W, ", layout.axes.size(), ">(word + ", arguments.words.size(), ", index)");
  arguments.add_array(layout);
}

/// Appends the statements that compute element k of a pack, as v0, v1, ...
void add_steps(Text& code, const Program& program, Arguments& arguments) {
  for (std::size_t i = 0; i < program.steps.size(); ++i) {
    const Step& step = program.steps[i];
    code.add("    const ", step.type, " v", i, " = ");
    switch (step.kind) {
      case Kind::load:
        code.add("loaded.in", step.input, program.inputs[step.input].axes.empty() ? "" : ".at[k]");
        break;
      case Kind::constant:
        code.add("scalar_in<", step.type, ">(word[", arguments.words.size(), "])");
        arguments.words.push_back(step.constant);
        break;
      case Kind::iota:
        code.add("element");
        break;
      case Kind::cast:
        code.add("convert<", step.type, ">(v", step.operands[0], ")");
        break;
      case Kind::apply:
        code.add("op::", name_of(step.op), "(v", step.operands[0]);
        for (std::size_t j = 1; j < step.operands.size() && step.operands[j] >= 0; ++j)
          code.add(", v", step.operands[j]);
        code.add(")");
        break;
    }
    code.add(";\n");
  }
}

void add_load(Text& code, const Program& program, Arguments& arguments) {
  Text loads;
  code.add("  template <int W> struct Loaded {\n");
  for (std::size_t i = 0; i < program.inputs.size(); ++i) {
    const Layout& input = program.inputs[i];
    loads.add("    loaded.in", i, " = ");
    if (input.axes.empty()) {
      code.add("    ", input.type, " in", i, ";\n");
      loads.add("scalar_at<", input.type, ">(word[", arguments.words.size(), "])");
      arguments.words.push_back(reinterpret_cast<std::uintptr_t>(input.data));
    } else {
      code.add("    Pack<", input.type, ", W> in", i, ";\n");
      loads.add("read(");
      add_pack(loads, input, arguments);
      loads.add(")");
    }
    loads.add(";\n");
  }
  code.add("  };\n  template <int W> __device__ __forceinline__ Loaded<W> load(i64 index) const {\n",
           "    Loaded<W> loaded{};\n", loads, "    return loaded;\n  }\n");
}

void add_item(Text& code, const Program& program, Arguments& arguments) {
  const int x = program.results.front();
  const int y = program.results.back();
  code.add(
      "  using X = ", program.steps[x].type, ";\n  using Y = ", program.steps[y].type, ";\n",
      "  template <class L> __device__ __forceinline__ Item<X, Y> item(const L& loaded, int k, i64 element) const {\n");
  add_steps(code, program, arguments);
  code.add("    return {v", x, ", v", y, "};\n  }\n");
}

void add_store(Text& code, const Program& program, std::span<const Layout> outputs, Arguments& arguments) {
  code.add("  template <int W> __device__ __forceinline__ void store(const Loaded<W>& loaded, i64 index) const {\n");
  for (std::size_t i = 0; i < outputs.size(); ++i) code.add("    Pack<", outputs[i].type, ", W> out", i, ";\n");
  code.add("#pragma unroll\n    for (int k = 0; k < W; ++k) {\n    const i64 element = index + k;\n");
  add_steps(code, program, arguments);
  for (std::size_t i = 0; i < outputs.size(); ++i) code.add("    out", i, ".at[k] = v", program.results[i], ";\n");
  code.add("    }\n");
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    code.add("    ");
    add_pack(code, outputs[i], arguments);
    code.add(" = out", i, ";\n");
  }
  code.add("  }\n");
}

void add_algorithm(Text& code, const Program& program, Pass pass) {
  constexpr std::array works{"sum", "squares", "products", "extremes", "stats"};
  const char* const work = works[static_cast<std::size_t>(pass.work)];
  switch (pass.family) {
    case Family::enclose:
      return code.add("Reduce<Enclose<Source::X, Work::", work, ">>");
    case Family::exact:
      return code.add("Reduce<Exact<Source::X, Work::", work, ">", sums_bytes(program, pass) ? ", true>" : ">");
    case Family::distance:
      return code.add("Reduce<LargestGap>");
    case Family::compare:
      return code.add("Reduce<Compare<", pass.actual, ">>");
    case Family::assign:
      return code.add("Assign");
  }
}

}  // namespace

std::string generate(const Program& program, std::span<const Layout> outputs, Pass pass, Arguments& arguments) {
  constexpr std::array headers{"enclose", "exact", "differences", "differences", "sweep"};
  choose_shape(program, outputs, arguments);
  Text code;
  code.text.reserve(4096);
  code.add(
      "#include \"core/elementwise.hpp\"\n#include \"cuda/kernels/", headers[static_cast<std::size_t>(pass.family)],
      ".cuh\"\nnamespace vexact::detail::cuda {\nstruct Source {\n  static constexpr int width = ", arguments.width,
      ";\n  static constexpr int unroll = ", arguments.unroll,
      ";\n  static constexpr int threads = ", arguments.threads, ";\n");
  add_load(code, program, arguments);
  if (pass.family == Family::assign) {
    add_store(code, program, outputs, arguments);
  } else {
    add_item(code, program, arguments);
  }
  if (arguments.words.empty()) arguments.words.push_back(0);
  if (arguments.words.size() * sizeof(u64) + sizeof(Launch) > most_parameter_bytes) {
    throw ValueError("the expression has more arrays and scalars than a GPU kernel can take");
  }
  code.add("  u64 word[", arguments.words.size(), "];\n};\nextern \"C\" __global__ __launch_bounds__(Source::threads, ",
           program.steps.size() > longest_unrolled || !outputs.empty() ? 1 : 2, ") void ", generated_kernel_name,
           "(const __grid_constant__ Source source, const __grid_constant__ Launch launch) {\n  ");
  add_algorithm(code, program, pass);
  code.add("::run(source, launch);\n}\n}\n");
  return std::move(code.text);
}

}  // namespace vexact::detail::cuda
