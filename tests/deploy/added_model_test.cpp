// The function that crosstorch_add_model gives a program. That program is in the folder added_model/.
#include "support/python.hpp"

namespace crosstorch {
namespace {

TEST(DeployAddedModel, UpdatesViewsCopiesItsOutputsAndThrowsRuntimeErrors) {
  Tool tool;
  use_test_python(tool);
  ToolResult result = tool.script(R"(
    set -e
    python3 "$1/export_model.py"
    cmake -G Ninja -S "$1" -B build --toolchain "$2/toolchain.cmake" >&2
    cmake --build build -j 2 >&2
    "$0" run --sdk "$2" -- build/calls)",
                                  {checkout_path() / "tests/deploy/added_model", current_sdk()});
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_THAT(result.out, testing::StartsWith("calls 5, table 780, product 12\nview 12, whole 18\n"));
  for (const char* refusal : {"refused: the model writes to the input 'cache', which shares memory with the input 'x'",
                              "refused: the input 'cache' must be float32 [2, 3], but it is float32 [2, 4]",
                              "refused: input 0 is not a dense tensor on the CPU", "index out of bounds"}) {
    EXPECT_THAT(result.out, HasSubstr(refusal));
  }
}

}  // namespace
}  // namespace crosstorch
