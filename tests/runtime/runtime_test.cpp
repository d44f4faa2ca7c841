// Builds and runs the tests in runtime/tests. Their build folders outlive a run, so the next one is incremental.
#include "support/python.hpp"

namespace crosstorch {
namespace {

// Makes the SDK $work/sdk for the target $3, with only the library that runtime/ links.
constexpr const char* kMakeKernelsSdk = R"(
    checkout=$1 work=$2
    mkdir -p "$work"
    "$0" build "$3" --without torch,torchvision,opencv --with crosstorch-kernels --no-verify -o "$work/sdk")";

// The comparisons load the libtorch of a Python environment.
ToolResult run_on_host(const std::string& sanitizers, const std::string& flags) {
  Tool tool;
  Python python = test_python();
  ToolResult torch =
      run_apart(python.command({"-c", "import importlib.util as u; print(u.find_spec('torch').origin)"}));
  if (torch.status != 0) return torch;
  tool.environment.merge(python.environment);
  return tool.script(std::string(kMakeKernelsSdk) + R"(
      cmake -G Ninja -S "$checkout/runtime" -B "$work/build" -DCMAKE_C_COMPILER=clang-19 -DCMAKE_CXX_COMPILER=clang++-19 \
        "-DCMAKE_PREFIX_PATH=$work/sdk/sysroot/usr" "-DSANITIZE=$4" "-DCMAKE_CXX_FLAGS=$5" \
        "-DTORCH_INCLUDE=$6/include" "-DLIBTORCH=$6/lib/libtorch_cpu.so"
      cmake --build "$work/build"
      skipped='^$'
      if [[ $4 == thread ]]; then skipped=^runtime-; fi
      ctest --test-dir "$work/build" --verbose --exclude-regex "$skipped")",
                     {checkout_path(), shared_work() / ("runtime-" + split(sanitizers, ",").front()), "native",
                      sanitizers, flags, fs::path(trim(torch.out)).parent_path()});
}

TEST(RuntimeOnHost, PassesWithAddressAndUndefinedBehaviourSanitizers) {
  ToolResult result = run_on_host("address,undefined", "");
  EXPECT_EQ(result.status, 0) << result.out << result.err;
  EXPECT_THAT(result.out, HasSubstr("passed failed allocations"));
  EXPECT_THAT(result.out, HasSubstr("passed attention"));
}

// This one has the host's widest vectors.
TEST(RuntimeOnHost, PassesWithThreadSanitizer) {
  ToolResult result = run_on_host("thread", "-march=native");
  EXPECT_EQ(result.status, 0) << result.out << result.err;
  EXPECT_THAT(result.out, HasSubstr("passed instances at once"));
  EXPECT_THAT(result.out, HasSubstr("passed attention"));
}

// The program runs in the SDK that has libtorch, whose C library is newer than its own.
TEST(RuntimeOnArm, EachFunctionGivesWhatLibtorchGives) {
  ToolResult result = Tool().script(std::string(kMakeKernelsSdk) + R"(
      cmake -G Ninja -S "$checkout/runtime" -B "$work/build" --toolchain "$work/sdk/toolchain.cmake" \
        "-DTORCH_INCLUDE=$4/sysroot/usr/include"
      cmake --build "$work/build" --target runtime_tests
      "$0" run --sdk "$4" -- "$work/build/tests/runtime_tests"
      "$0" run --sdk "$4" -- "$work/build/tests/runtime_tests" cortex-a53)",
                                    {checkout_path(), shared_work() / "runtime-arm", "raspberry-pi-4", current_sdk()});
  EXPECT_EQ(result.status, 0) << result.out << result.err;
  EXPECT_THAT(result.out, HasSubstr("tiles of 5 by 16"));
  EXPECT_THAT(result.out, HasSubstr("tiles of 6 by 8"));
  EXPECT_THAT(result.out, HasSubstr("passed SLEEF's functions"));
  EXPECT_THAT(result.out, HasSubstr("passed attention"));
}

}  // namespace
}  // namespace crosstorch
