#include "kernels/quantized_layers.hpp"

#include <algorithm>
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

// Sets the contiguous output to the product of the weights and the rows that `gather` supplies.
// gather(matrix, row, levels) writes the `inputs` levels of a row, and returns their grid.
template <typename Gather>
void multiply_gathered(Context& context, const IntegerWeights& weights, const QuantizedLayer& layer,
                       const Gather& gather, const Tensor& output) {
  require(layer.bias == nullptr || layer.bias->sizes == Shape{layer.outputs}, "the bias does not match the weight");
  const auto bias = layer.bias == nullptr ? std::nullopt : std::optional(contiguous(context.pool(), *layer.bias));
  const int64_t rows = output.numel() / layer.outputs;
  const IntegerKernel kernel(weights, layer.input, rows, layer.activation.clamp());
  const int64_t tiles = divide_up(rows, kRowsPerTile);
  const int64_t tallest = std::clamp(kGatheredLevels / weights.depth, 4 * kRowsPerTile, kMostGatheredRows);
  const int64_t bands = divide_up(tiles, tallest / kRowsPerTile);
  const int64_t wanted = task_count(context, static_cast<double>(output.numel()) * static_cast<double>(weights.depth));
  // Each slice of the panels gathers its rows again, so there are only as many as the threads need.
  const int64_t slices =
      std::min(weights.panels, divide_up(std::min<int64_t>(wanted, 4 * context.threads.size()), bands));
  const int64_t parts = weights.matrices * slices * bands;
  const int64_t tasks = std::min(parts, wanted);
  context.threads.run(tasks, [&](int64_t task) {
    const Buffer buffer(context.pool(), std::min(rows, tallest) * weights.depth * sizeof(int16_t));
    auto* levels = reinterpret_cast<int16_t*>(buffer.data());
    std::array<RowTerms, kMostGatheredRows> terms;
    for (int64_t part = parts * task / tasks; part < parts * (task + 1) / tasks; ++part) {
      const int64_t matrix = part / bands / slices;
      const int64_t slice = part / bands % slices;
      const int64_t first_row = tiles * (part % bands) / bands * kRowsPerTile;
      const int64_t count = std::min(rows, tiles * (part % bands + 1) / bands * kRowsPerTile) - first_row;
      for (int64_t row = 0; row < count; ++row) {
        int16_t* line = levels + row * weights.depth;
        std::fill(line + weights.inputs, line + weights.depth, 0);
        terms[row] = kernel.prepare_row(line, gather(matrix, first_row + row, line));
      }
      const int64_t first = weights.panels * slice / slices * kIntegerPanelWidth;
      const int64_t end = std::min(weights.outputs, weights.panels * (slice + 1) / slices * kIntegerPanelWidth);
      float* results = output.floats() + first_row * layer.outputs + matrix * weights.outputs;
      const float* terms_of_outputs = bias ? bias->floats() + matrix * weights.outputs : nullptr;
      for (int64_t column = first; column < end; column += kIntegerPanelWidth) {
        kernel.multiply({levels, terms.data(), count, results + column, layer.outputs},
                        matrix * weights.panels + column / kIntegerPanelWidth,
                        std::min<int64_t>(kIntegerPanelWidth, end - column),
                        bias ? terms_of_outputs + column : nullptr);
      }
      for (int64_t row = 0; row < count && layer.activation.has_function(); ++row) {
        layer.activation.apply_function(results + row * layer.outputs + first, end - first);
      }
    }
  });
}

// Gathers the pixels under a convolution's kernel.
struct Patches {
  Grid operator()(int64_t group, int64_t pixel, int16_t* levels) const {
    const int64_t height = input.tensor.sizes[1];
    const int64_t width = input.tensor.sizes[2];
    const int64_t channels = input.tensor.sizes[3];
    const int64_t inputs = channels / options.groups;
    const int64_t image = pixel / output[2] / output[1];
    const int64_t left = pixel % output[2] * options.stride[1] - options.padding[1];
    const bool is_one_run = options.groups == 1 && options.dilation[1] == 1 && left >= 0 && left + kernel[1] <= width;
    const int64_t run = is_one_run ? kernel[1] : 1;
    int64_t y = pixel / output[2] % output[1] * options.stride[0] - options.padding[0];
    for (int64_t row = 0; row < kernel[0]; ++row, y += options.dilation[0]) {
      for (int64_t column = 0; column < kernel[1]; column += run, levels += run * inputs) {
        const int64_t x = left + column * options.dilation[1];
        if (y >= 0 && y < height && x >= 0 && x < width) {
          std::copy_n(pixels + ((image * height + y) * width + x) * channels + group * inputs, run * inputs, levels);
        } else {
          std::fill_n(levels, run * inputs, 0);
        }
      }
    }
    return input.grids[image];
  }

  const QuantizedInput& input;
  const ConvolutionOptions& options;
  ConvolutionOptions::Pair kernel;
  const Shape& output;
  const int16_t* pixels = input.levels();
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
  const auto gather = [&](int64_t /*matrix*/, int64_t row, int16_t* levels) {
    std::copy_n(rows.levels() + row * weights.inputs, weights.inputs, levels);
    return rows.grids[row];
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
