// Runs the tests of deploy --train, which are in the folder training/.
#include "support/python.hpp"

namespace crosstorch {
namespace {

TEST(DeployTraining, LearnsDigitsOnAnEmulatedPiAndSurvivesKills) {
  ToolResult result = run_pytest("tests/deploy/training/test_program.py");
  EXPECT_EQ(result.status, 0) << result.out << result.err;
}

TEST(DeployTraining, WorksThroughTheLibrary) {
  if (Tool().script("grep -qw avx2 /proc/cpuinfo").status != 0) GTEST_SKIP() << "the library is for x86-64-v3";
  ToolResult result = run_pytest("tests/deploy/training/test_library.py");
  EXPECT_EQ(result.status, 0) << result.out << result.err;
}

}  // namespace
}  // namespace crosstorch
