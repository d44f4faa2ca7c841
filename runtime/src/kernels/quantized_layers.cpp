#include "kernels/quantized_layers.hpp"

#include <algorithm>
#include <cstring>
#include <optional>

#include "base/error.hpp"
#include "kernels/integer_tile.hpp"
#include "kernels/product.hpp"
#include "tensor/copy.hpp"

namespace crosstorch::runtime {
namespace {

// The rows that are gathered at once are read again for each panel, so they must fit in the level 2 cache.
constexpr int64_t kGatheredLevels = int64_t{64} * 1024;
constexpr int64_t kMostGatheredRows = 64;
constexpr int64_t kRowsPerTile = 4;

// A band is some rows of the left matrix, and a slice is some panels of the weights.
struct IntegerParts {
  IntegerParts(const Context& context, const IntegerWeights& weights, int64_t rows) {
    const int64_t tiles = divide_up(rows, kRowsPerTile);
    // One row takes about as long as a whole tile, because it waits for the weights.
    const auto size = static_cast<double>(weights.matrices * weights.outputs * weights.depth);
    const int64_t wanted = task_count(context, size * static_cast<double>(tiles * kRowsPerTile));
    const int64_t threads = std::min<int64_t>(wanted, context.threads.size());
    tallest = std::clamp(kGatheredLevels / weights.depth, 4 * kRowsPerTile, kMostGatheredRows);
    const int64_t fewest = divide_up(tiles, tallest / kRowsPerTile);
    // Each slice gathers its rows again, and each band reads the weights again.
    const bool divides_rows = tiles >= 4 * threads && 2 * rows >= weights.outputs;
    const int64_t for_threads = round_up(divide_up(std::min(wanted, 4 * threads), fewest), threads);
    bands = EvenSplit(tiles, divides_rows ? round_up(fewest, threads) : fewest);
    slices = EvenSplit(weights.panels, divides_rows ? 1 : std::min(weights.panels, for_threads));
    const int64_t parts = weights.matrices * slices.parts() * bands.parts();
    tasks = EvenSplit(parts, std::min(parts, wanted));
  }

  int64_t tallest;  // In rows.
  EvenSplit bands{1, 1};
  EvenSplit slices{1, 1};
  EvenSplit tasks{1, 1};
};

// Where some rows of the left matrix are gathered. Each has the weights' depth.
struct Band {
  int64_t matrix;
  int64_t first_row;
  int64_t count;
  int16_t* levels;
  int64_t stride;
  std::array<Grid, kMostGatheredRows> grids;
};

// It may read and write kPadding bytes beyond the end, which is faster than calling memcpy for a few pixels.
void copy_levels(const int16_t* source, int64_t count, int16_t* destination) {
  for (int64_t index = 0; index < count; index += kPadding / sizeof(int16_t)) {
    std::memcpy(destination + index, source + index, kPadding);
    // This keeps the compiler from turning the loop into such a call.
    __asm__ volatile("");
  }
}

// Multiplies a gathered band by the outputs of its matrix from `first` to before `end`.
void multiply_band(const IntegerKernel& kernel, const IntegerWeights& weights, const QuantizedLayer& layer,
                   const Band& band, int64_t first, int64_t end, const float* bias, float* output) {
  std::array<RowTerms, kMostGatheredRows> terms;
  for (int64_t row = 0; row < band.count && weights.inputs < weights.depth; ++row) {
    std::fill_n(band.levels + row * band.stride + weights.inputs, weights.depth - weights.inputs, 0);
  }
  for (int64_t row = 0; row < band.count; ++row) {
    terms[row] = kernel.prepare_row(band.levels + row * band.stride, band.grids[row]);
  }
  float* results = output + band.first_row * layer.outputs + band.matrix * weights.outputs;
  for (int64_t column = first; column < end; column += kIntegerPanelWidth) {
    kernel.multiply({band.levels, terms.data(), band.count, results + column, layer.outputs},
                    band.matrix * weights.panels + column / kIntegerPanelWidth,
                    std::min<int64_t>(kIntegerPanelWidth, end - column),
                    bias == nullptr ? nullptr : bias + band.matrix * weights.outputs + column);
  }
  for (int64_t row = 0; row < band.count && layer.activation.has_function(); ++row) {
    layer.activation.apply_function(results + row * layer.outputs + first, end - first);
  }
}

// Sets the contiguous output to the product of the weights and some rows. gather(band) writes their levels and grids.
template <typename Gather>
void multiply_gathered(Context& context, const IntegerWeights& weights, const QuantizedLayer& layer,
                       const Gather& gather, const Tensor& output) {
  require(layer.bias == nullptr || layer.bias->sizes == Shape{layer.outputs}, "the bias does not match the weight");
  const auto bias = layer.bias == nullptr ? std::nullopt : std::optional(contiguous(context.pool(), *layer.bias));
  const int64_t rows = output.numel() / layer.outputs;
  const IntegerKernel kernel(weights, layer.input, rows, layer.activation.clamp());
  const IntegerParts parts(context, weights, rows);
  context.threads.run(parts.tasks.parts(), [&](int64_t task) {
    const Buffer buffer(context.pool(), std::min(rows, parts.tallest) * weights.depth * sizeof(int16_t) + kPadding);
    Band band;
    band.levels = reinterpret_cast<int16_t*>(buffer.data());
    band.stride = weights.depth;
    for (int64_t part = parts.tasks.start(task); part < parts.tasks.start(task + 1); ++part) {
      const int64_t index = part % parts.bands.parts();
      const int64_t slice = part / parts.bands.parts() % parts.slices.parts();
      band.matrix = part / parts.bands.parts() / parts.slices.parts();
      band.first_row = parts.bands.start(index) * kRowsPerTile;
      band.count = std::min(rows - band.first_row, parts.bands.size(index) * kRowsPerTile);
      gather(band);
      multiply_band(kernel, weights, layer, band, parts.slices.start(slice) * kIntegerPanelWidth,
                    std::min(weights.outputs, parts.slices.start(slice + 1) * kIntegerPanelWidth),
                    bias ? bias->floats() : nullptr, output.floats());
    }
  });
}

// Gathers the pixels under a convolution's kernel.
struct Patches {
  void operator()(Band& band) const {
    int64_t x = band.first_row % output[2];
    int64_t y = band.first_row / output[2] % output[1];
    int64_t image = band.first_row / output[2] / output[1];
    for (int64_t row = 0; row < band.count; ++row) {
      band.grids[row] = input.grids[image];
      gather(input.levels() + image * input.tensor.strides[0] + band.matrix * inputs,
             y * options.stride[0] - options.padding[0], x * options.stride[1] - options.padding[1],
             band.levels + row * band.stride);
      if (++x < output[2]) continue;
      x = 0;
      if (++y < output[1]) continue;
      y = 0;
      ++image;
    }
  }

  void gather(const int16_t* image, int64_t top, int64_t left, int16_t* levels) const {
    const int64_t height = input.tensor.sizes[1];
    const int64_t width = input.tensor.sizes[2];
    const int64_t channels = input.tensor.sizes[3];
    const auto [rows, columns] = kernel;
    const auto [down, across] = options.dilation;
    const bool is_one_run = options.groups == 1 && across == 1 && left >= 0 && left + columns <= width;
    if (is_one_run && top >= 0 && top + (rows - 1) * down < height) {
      for (int64_t row = 0; row < rows; ++row) {
        copy_levels(image + ((top + row * down) * width + left) * channels, columns * channels,
                    levels + row * columns * channels);
      }
      return;
    }
    for (int64_t y = top; y < top + rows * down; y += down) {
      for (int64_t x = left; x < left + columns * across; x += across, levels += inputs) {
        if (y >= 0 && y < height && x >= 0 && x < width) {
          copy_levels(image + (y * width + x) * channels, inputs, levels);
        } else {
          std::fill_n(levels, inputs, 0);
        }
      }
    }
  }

  const QuantizedInput& input;
  const ConvolutionOptions& options;
  ConvolutionOptions::Pair kernel;
  const Shape& output;
  int64_t inputs = input.tensor.sizes[3] / options.groups;
};

int64_t positions_along(const ConvolutionOptions& options, int axis, int64_t size, int64_t taps) {
  require(taps > 0 && options.stride[axis] > 0 && options.dilation[axis] > 0 && options.padding[axis] >= 0,
          "a stride, padding or dilation is out of range");
  const int64_t room = size + 2 * options.padding[axis] - (taps - 1) * options.dilation[axis] - 1;
  require(room >= 0, "the input of a convolution is smaller than its kernel");
  return room / options.stride[axis] + 1;
}

}  // namespace

Tensor quantized_linear(Context& context, const Tensor& input, const QuantizedLayer& layer) {
  require(!input.sizes.empty(), "a tensor has the wrong number of dimensions");
  const IntegerWeights weights(layer.values, layer.scales, layer.outputs, input.sizes.back());
  require(weights.matrices == 1, "quantised weights have the wrong layout");
  Shape sizes = input.sizes;
  sizes.back() = layer.outputs;
  Tensor output = empty(context.pool(), sizes);
  if (output.numel() == 0) return output;
  const QuantizedInput rows = quantize_input(context, contiguous(context.pool(), input), output.numel() / layer.outputs,
                                             layer.input, weights.block_depth);
  const auto gather = [&](Band& band) {
    for (int64_t row = 0; row < band.count; ++row) {
      copy_levels(rows.levels() + (band.first_row + row) * weights.inputs, weights.inputs,
                  band.levels + row * band.stride);
      band.grids[row] = rows.grids[band.first_row + row];
    }
  };
  multiply_gathered(context, weights, layer, gather, output);
  return output;
}

Tensor quantized_convolution(Context& context, const Tensor& input, const QuantizedLayer& layer,
                             ConvolutionOptions::Pair kernel, const ConvolutionOptions& options) {
  const Shape& in = input.sizes;
  require(in.size() == 4, "a tensor has the wrong number of dimensions");
  require(options.groups > 0 && in[1] % options.groups == 0 && layer.outputs % options.groups == 0,
          "the groups do not divide the channels");
  const IntegerWeights weights(layer.values, layer.scales, layer.outputs / options.groups,
                               kernel[0] * kernel[1] * in[1] / options.groups);
  require(weights.matrices == options.groups, "quantised weights have the wrong layout");
  const Tensor output = empty(context.pool(), {in[0], positions_along(options, 0, in[2], kernel[0]),
                                               positions_along(options, 1, in[3], kernel[1]), layer.outputs});
  if (output.numel() > 0) {
    const QuantizedInput images = quantize_input(context, contiguous(context.pool(), input.permute({0, 2, 3, 1})),
                                                 in[0], layer.input, weights.block_depth);
    multiply_gathered(context, weights, layer, Patches{images, options, kernel, output.sizes}, output);
  }
  return output.permute({0, 3, 1, 2});
}

Tensor quantized_embedding(Context& context, const Tensor& indices, const Tensor& values, const Tensor& scales,
                           int64_t rows, int64_t columns) {
  const IntegerWeights table(values, scales, rows, columns);
  const Tensor wide = empty(context.pool(), indices.sizes, type_int64);
  copy(wide, indices);
  Shape sizes = indices.sizes;
  sizes.push_back(columns);
  Tensor output = empty(context.pool(), sizes);
  for (int64_t position = 0; position < wide.numel(); ++position) {
    const int64_t row = reinterpret_cast<const int64_t*>(wide.data())[position];
    require(row >= 0 && row < rows, "index out of bounds in an embedding");
    table.dequantize_row(row, output.floats() + position * columns);
  }
  return output;
}

}  // namespace crosstorch::runtime
