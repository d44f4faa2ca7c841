#include "kernels/microkernels.hpp"

#include <cpuinfo.h>
#include <xnnpack/config.h>

#include <algorithm>
#include <limits>

#include "base/error.hpp"

namespace crosstorch::runtime {
namespace {

// Asks XNNPACK only once, because each of its answers takes several calls of pthread_once.
template <auto Choose>
const auto& chosen() {
  static const auto* const config = Choose();
  require(config != nullptr, "XNNPACK cannot identify this CPU or does not support it", Cause::kUnsupported);
  return *config;
}

const xnn_gemm_config& product_config() { return chosen<xnn_init_f32_gemm_config>(); }

size_t bytes_of(int64_t floats) { return static_cast<size_t>(floats) * sizeof(float); }

// A CPU with big and little cores has a kernel for each kind.
uint32_t kind_of_core() {
#if XNN_MAX_UARCH_TYPES > 1
  const uint32_t kind = cpuinfo_get_current_uarch_index_with_default(XNN_UARCH_DEFAULT);
  if (kind < XNN_MAX_UARCH_TYPES) return kind;
#endif
  return XNN_UARCH_DEFAULT;
}

}  // namespace

TileKernel::TileKernel(int64_t rows, bool is_indirect)
    : height_(std::min(rows, tallest_tile()) - 1), width_(product_config().nr) {
  const gemm_fused_ukernels& kernels = product_config().minmax;
  const uint32_t core = kind_of_core();
  for (; function_ == nullptr; ++height_) {
    function_ = is_indirect ? reinterpret_cast<void (*)()>(kernels.igemm[height_].function[core])
                            : reinterpret_cast<void (*)()>(kernels.gemm[height_].function[core]);
  }
}

void TileKernel::multiply(int64_t rows, int64_t columns, int64_t depth, const float* input, int64_t input_stride,
                          const float* panels, float* output, int64_t output_stride, Clamp clamp) const {
  const xnn_f32_minmax_params limits = {{clamp.lowest, clamp.highest}};
  reinterpret_cast<xnn_gemm_ukernel_fn>(function_)(rows, columns, bytes_of(depth), input, bytes_of(input_stride),
                                                   panels, output, bytes_of(output_stride), bytes_of(width_), &limits);
}

void TileKernel::multiply_indirect(int64_t rows, int64_t columns, int64_t depth, int64_t taps, const float** inputs,
                                   int64_t offset, const float* zero, const float* panels, float* output,
                                   int64_t output_stride, Clamp clamp) const {
  const xnn_f32_minmax_params limits = {{clamp.lowest, clamp.highest}};
  reinterpret_cast<xnn_igemm_ukernel_fn>(function_)(
      rows, columns, bytes_of(depth), taps * height_ * sizeof(void*), reinterpret_cast<const void**>(inputs), panels,
      output, bytes_of(output_stride), bytes_of(width_), bytes_of(offset), zero, &limits);
}

PanelShape product_panel_shape() { return {product_config().nr, int64_t{1} << product_config().log2_sr}; }

int64_t tallest_tile() { return product_config().mr; }

void pack_contiguous(int64_t outputs, int64_t inputs, const float* weights, const float* bias, float* panels) {
  const xnn_gemm_config& config = product_config();
  config.pack_gemm_goi(1, outputs, inputs, config.nr, 1, 1, weights, bias, nullptr, panels, 0, nullptr);
}

void approximate_gelu(int64_t count, const float* input, float* output) {
  chosen<xnn_init_f32_gelu_config>().ukernel(bytes_of(count), input, output, nullptr);
}

void approximate_sigmoid(int64_t count, const float* input, float* output) {
  chosen<xnn_init_f32_sigmoid_config>().ukernel(bytes_of(count), input, output, nullptr);
}

void approximate_tanh(int64_t count, const float* input, float* output) {
  chosen<xnn_init_f32_tanh_config>().ukernel(bytes_of(count), input, output, nullptr);
}

float largest_of(int64_t count, const float* values) {
  float largest = -std::numeric_limits<float>::infinity();
  chosen<xnn_init_f32_rmax_config>().ukernel(bytes_of(count), values, &largest, nullptr);
  return largest;
}

float exponentiate(int64_t count, float* values, float largest) {
  float sum = 0;
  chosen<xnn_init_f32_raddstoreexpminusmax_config>().ukernel(bytes_of(count), values, &largest, values, &sum, nullptr);
  return sum;
}

}  // namespace crosstorch::runtime
