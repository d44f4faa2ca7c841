#include "kernels/microkernels.hpp"

#include <cpuinfo.h>
#include <xnnpack/config.h>
#include <xnnpack/hardware-config.h>

#include <algorithm>
#include <array>
#include <span>

#include "base/error.hpp"
#include "kernels/tile_kernels.hpp"
#include "kernels/vector.hpp"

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

// XNNPACK has wider kernels for AVX-512, and scheduled ones for the Arm cores that execute in order.
bool own_kernels_are_faster() {
  product_config();
#if defined(__x86_64__)
  const xnn_hardware_config& hardware = *xnn_init_hardware_config();
  return hardware.use_x86_avx2 && hardware.use_x86_fma3 && !hardware.use_x86_avx512f;
#elif defined(__aarch64__)
  constexpr std::array kInOrder = {cpuinfo_uarch_cortex_a35, cpuinfo_uarch_cortex_a53, cpuinfo_uarch_cortex_a55r0,
                                   cpuinfo_uarch_cortex_a55, cpuinfo_uarch_cortex_a510};
  return std::ranges::none_of(std::span(cpuinfo_get_cores(), cpuinfo_get_cores_count()),
                              [&](const cpuinfo_core& core) { return std::ranges::count(kInOrder, core.uarch) != 0; });
#else
  return false;
#endif
}

bool uses_own_kernels() {
  static const bool answer = own_kernels_are_faster();
  return answer;
}

// Calls multiply(tile) without the addend, which XNNPACK's kernels do not take, and then adds that.
template <typename Multiply>
void multiply_and_add(int64_t rows, const Tiles& tile, const Multiply& multiply) {
  constexpr int64_t kWidestPanel = 64;
  std::array<float, XNN_MAX_MR * kWidestPanel> sums;
  const PanelShape shape = product_panel_shape();
  const int64_t step = kWidestPanel / shape.width * shape.width;
  const Floats lowest = splat(tile.clamp.lowest);
  const Floats highest = splat(tile.clamp.highest);
  Tiles part = tile;
  part.output = sums.data();
  part.output_stride = kWidestPanel;
  part.clamp = kNoClamp;
  for (int64_t first = 0; first < tile.columns; first += step) {
    part.columns = std::min(step, tile.columns - first);
    part.panels = tile.panels + first * (1 + tile.taps * ((tile.depth + shape.shuffle - 1) & -shape.shuffle));
    multiply(part);
    for (int64_t row = 0; row < rows; ++row) {
      for (int64_t column = 0; column < part.columns; column += kLanes) {
        const int64_t place = row * tile.output_stride + first + column;
        const Floats addend = load_up_to(tile.extras.addend + place, part.columns - column);
        const Floats sum = load(&sums[row * kWidestPanel + column]) + addend;
        store_up_to(tile.output + place, part.columns - column, at_most(at_least(sum, lowest), highest));
      }
    }
  }
}

// Leaves out the first rows of tiles whose input is a matrix.
void skip_rows(Tiles& tiles, int64_t rows) {
  tiles.input += rows * tiles.input_stride;
  tiles.output += rows * tiles.output_stride;
  if (tiles.extras.addend != nullptr) tiles.extras.addend += rows * tiles.output_stride;
}

}  // namespace

TileKernel::TileKernel(int64_t rows, bool is_indirect)
    : height_(std::min(rows, tallest_tile())), width_(product_panel_shape().width) {
  if (uses_own_kernels()) return;
  const gemm_fused_ukernels& kernels = product_config().minmax;
  const uint32_t core = kind_of_core();
  for (--height_; function_ == nullptr; ++height_) {
    function_ = is_indirect ? reinterpret_cast<void (*)()>(kernels.igemm[height_].function[core])
                            : reinterpret_cast<void (*)()>(kernels.gemm[height_].function[core]);
  }
}

void TileKernel::multiply(const EvenSplit& tiles, int64_t columns, int64_t depth, const float* input,
                          int64_t input_stride, const float* panels, float* output, int64_t output_stride, Clamp clamp,
                          const TileExtras& extras) const {
  Tiles part = {tiles.first_short(), columns, depth, 1, nullptr, input, input_stride, panels, output,
                output_stride,       clamp,   extras};
  if (part.count > 0) {
    multiply_equal_tiles(tiles.size(0), part);
    skip_rows(part, tiles.start(part.count));
    part.extras.prefetch = extras.prefetch.after(part.count * depth * (columns / kOwnPanel.width));
  }
  part.count = tiles.parts() - part.count;
  multiply_equal_tiles(tiles.size(tiles.first_short()), part);
}

void TileKernel::multiply_indirect(int64_t rows, int64_t columns, int64_t depth, int64_t taps, const float** inputs,
                                   const float* panels, float* output, int64_t output_stride, Clamp clamp,
                                   const TileExtras& extras) const {
  multiply_equal_tiles(
      rows, {1, columns, depth, taps, inputs, nullptr, height_, panels, output, output_stride, clamp, extras});
}

void TileKernel::multiply_equal_tiles(int64_t rows, const Tiles& tiles) const {
  if (function_ == nullptr) {
    multiply_own_tiles(rows, tiles);
    return;
  }
  for (Tiles tile = tiles;; skip_rows(tile, rows)) {
    if (tile.extras.addend == nullptr) {
      call_xnnpack(rows, tile);
    } else {
      multiply_and_add(rows, tile, [&](const Tiles& part) { call_xnnpack(rows, part); });
    }
    if (--tile.count == 0) return;
  }
}

void TileKernel::call_xnnpack(int64_t rows, const Tiles& tile) const {
  const xnn_f32_minmax_params limits = {{tile.clamp.lowest, tile.clamp.highest}};
  if (tile.pointers == nullptr) {
    reinterpret_cast<xnn_gemm_ukernel_fn>(function_)(rows, tile.columns, bytes_of(tile.depth), tile.input,
                                                     bytes_of(tile.input_stride), tile.panels, tile.output,
                                                     bytes_of(tile.output_stride), bytes_of(width_), &limits);
  } else {
    reinterpret_cast<xnn_igemm_ukernel_fn>(function_)(
        rows, tile.columns, bytes_of(tile.depth), tile.taps * height_ * sizeof(void*),
        reinterpret_cast<const void**>(tile.pointers), tile.panels, tile.output, bytes_of(tile.output_stride),
        bytes_of(width_), 0, nullptr, &limits);
  }
}

PanelShape product_panel_shape() {
  return uses_own_kernels() ? kOwnPanel : PanelShape{product_config().nr, int64_t{1} << product_config().log2_sr};
}

int64_t tallest_tile() { return uses_own_kernels() ? kOwnTileHeight : product_config().mr; }

void approximate_gelu(int64_t count, const float* input, float* output) {
  chosen<xnn_init_f32_gelu_config>().ukernel(bytes_of(count), input, output, nullptr);
}

void approximate_sigmoid(int64_t count, const float* input, float* output) {
  chosen<xnn_init_f32_sigmoid_config>().ukernel(bytes_of(count), input, output, nullptr);
}

void approximate_tanh(int64_t count, const float* input, float* output) {
  chosen<xnn_init_f32_tanh_config>().ukernel(bytes_of(count), input, output, nullptr);
}

float exponentiate(int64_t count, float* values, float largest) {
  float sum = 0;
  chosen<xnn_init_f32_raddstoreexpminusmax_config>().ukernel(bytes_of(count), values, &largest, values, &sum, nullptr);
  return sum;
}

}  // namespace crosstorch::runtime
