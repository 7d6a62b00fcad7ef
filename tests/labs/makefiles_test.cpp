// The Makefiles' other targets: the students' copy, and the reports.

#include <string>

#include "shell.hpp"

namespace vexact::test {
namespace {

const std::string make_exercise = R"(make -s -C "$LABS/thrust" exercise EXERCISE="$PWD/exercise" > /dev/null && )";

int count_lines(const std::string& files, const std::string& pattern) {
  return std::stoi(shell("cat " + files + " | grep -cE '" + pattern + "'").output);
}

TEST(LabExercise, HasAGapForEveryStepAndNoSolution) {
  ASSERT_EQ(shell("rm -rf exercise && " + make_exercise + "make -n -C exercise/02_my_first_kernel").status, 0);
  const int steps = count_lines(R"("$LABS"/thrust/0*/*.cu)", "// Step: ");
  const std::string copies = "exercise/0*/*.cu";
  EXPECT_GT(steps, 0);
  EXPECT_EQ(count_lines(copies, "// Step: "), steps);
  EXPECT_EQ(count_lines(copies, "^ *►►► TODO ◄◄◄$"), steps);
  EXPECT_EQ(count_lines(copies, "End of step|thrust::(sequence|fill|transform|reduce)"), 0);
  EXPECT_EQ(count_lines(copies, R"(#include "../lab.hpp")"), 4);
}

TEST(LabExercise, KeepsAStudentsWork) {
  const std::string file = " exercise/01_memory_model/memory_model.cu";
  const std::string edit = "echo mine >" + file + " && touch -t 200001010000" + file + " && ";
  EXPECT_EQ(shell(make_exercise + edit + make_exercise + "cat" + file).output, "mine\n");
}

TEST(LabReports, MagnitudeHasBothListingsTheirOutputAndAChart) {
  if (shell("python3 -c 'import odf'").status != 0) GTEST_SKIP() << "the spreadsheet needs odfpy";
  const Outcome made = shell(
      R"(rm -f cpu/w5.txt cpu/w5.ods && make -s -C "$LABS/magnitude" -o all report BIN="$PWD/cpu" SIZES='10 20')");
  ASSERT_EQ(made.status, 0) << made.output;

  const std::string runs = "Magnitude : .*\nMagnitude : .*\n";
  EXPECT_NO_THROW(output_fields("grep -E '^(User id|Magnitude|#ifdef|  return thrust::)' cpu/w5.txt",
                                "User id: .+\n.*::reduce.*\n" + runs + ".*::transform_reduce.*\n" + runs));

  const std::string chart = shell("python3 -m zipfile -e cpu/w5.ods ods && cat ods/Object*/content.xml").output;
  for (const char* const part : {"chart:bar", R"(three-dimensional="true")", R"(shade-mode="gouraud")",
                                 "chart:subtitle", "Timings.A2:Timings.A3", "Timings.C2:Timings.C3"}) {
    EXPECT_NE(chart.find(part), std::string::npos) << part;
  }
}

TEST(LabReports, WordsIsAPdf) {
  if (shell("command -v cmark-gfm && command -v weasyprint").status != 0) {
    GTEST_SKIP() << "the report needs cmark-gfm and WeasyPrint";
  }
  const Outcome made = shell(R"(make -s -B -C "$LABS/words" report BIN="$PWD/gpu")");
  ASSERT_EQ(made.status, 0) << made.output;
  EXPECT_EQ(shell("head -c 5 gpu/report.pdf").output, "%PDF-");
}

}  // namespace
}  // namespace vexact::test
