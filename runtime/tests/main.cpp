// usage: runtime_tests [CPU]
// With the name of a CPU that this one can stand in for, it tests only the operators, with that CPU's kernels.
#include <cpuinfo.h>
#include <xnnpack/hardware-config.h>

#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "check.hpp"
#include "kernels/microkernels.hpp"
#include "side.hpp"

namespace {

int failures = 0;

// Changes what XNNPACK knows about the CPU before it chooses its kernels.
void pretend_to_be(std::string_view cpu) {
  [[maybe_unused]] auto& hardware = *const_cast<xnn_hardware_config*>(xnn_init_hardware_config());
  [[maybe_unused]] auto& core = *const_cast<cpuinfo_core*>(cpuinfo_get_core(0));
#ifdef __x86_64__
  EXPECT(cpu == "sse" || cpu == "zen" || cpu == "avx2");
  hardware.use_x86_avx512f = false;
  core.uarch = cpuinfo_uarch_zen;
  if (cpu != "avx2") hardware.use_x86_avx2 = false;
  if (cpu != "avx2" && cpu != "zen") hardware.use_x86_fma3 = false;
  if (cpu == "sse") hardware.use_x86_avx = hardware.use_x86_sse4_1 = false;
#else
  EXPECT(cpu == "cortex-a53");
  core.uarch = cpuinfo_uarch_cortex_a53;
#endif
}

}  // namespace

void check(const char* name, const std::function<void()>& test) {
  try {
    test();
    std::printf("passed %s\n", name);
  } catch (const std::exception& error) {
    std::printf("FAILED %s: %s\n", name, error.what());
    ++failures;
  }
  std::fflush(stdout);
}

std::string message_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const std::exception& error) {
    return error.what();
  }
  return "";
}

int main(int count, char** arguments) try {
  if (count > 1) pretend_to_be(arguments[1]);
  const auto panel = crosstorch::runtime::product_panel_shape();
  std::printf("tiles of %d by %d, shuffled by %d\n", static_cast<int>(crosstorch::runtime::tallest_tile()),
              static_cast<int>(panel.width), static_cast<int>(panel.shuffle));
  if (count == 1) {
    for (auto test : {test_buffer, test_cores, test_thread_pool, test_executor, test_packed_filter, test_sleef}) test();
  }
  // ThreadSanitizer cannot see how the threads of libtorch's OpenMP library synchronise.
  setenv("OMP_NUM_THREADS", "1", 1);
  open_libtorch(LIBTORCH);
  if (count == 1) {
    test_quantized();
    test_gradients();
    test_linear_algebra();
    for (auto test : {test_openmp, test_tensor, test_conversion, test_selection, test_fourier}) test();
  }
  for (auto test : {test_activation, test_linear, test_convolution, test_matmul, test_attention}) test();
  return failures == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::printf("FAILED: %s\n", error.what());
  return 1;
}
