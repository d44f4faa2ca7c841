// The slim runtime against libtorch, on an emulated Raspberry Pi 4. The comparisons are in the folder runtime.
#include "support/tool.hpp"

namespace crosstorch {
namespace {

TEST(SlimRuntime, EachFunctionGivesWhatLibtorchGives) {
  Tool tool;
  ToolResult built = tool.script(R"(
      "$0" build raspberry-pi-4 --without torch,torchvision,opencv --with xnnpack,sleef --no-verify -o sdk
      cmake -G Ninja -S "$1/tests/deploy/runtime" -B build --toolchain "$PWD/sdk/toolchain.cmake" "-DTORCH_ROOT=$2/sysroot"
      cmake --build build)",
                                 {checkout_path(), current_sdk()});
  ASSERT_EQ(built.status, 0) << built.out << built.err;
  // Three threads share out few of the sizes evenly, so both ways of spreading the work are taken.
  tool.environment["OMP_NUM_THREADS"] = "3";
  ToolResult result = tool({"run", "--sdk", "sdk", "--", "build/compare", "libtorch_cpu.so"});
  EXPECT_EQ(result.status, 0) << result.out << result.err;
  EXPECT_THAT(result.out, HasSubstr("with 3 threads"));
  EXPECT_THAT(result.out, HasSubstr("passed attention"));
  EXPECT_THAT(result.err, HasSubstr("slim runtime: aoti_torch_cpu_mm_out: only float32 is supported"));
}

}  // namespace
}  // namespace crosstorch
