// The gradient is a sum of outer products, one for each pixel. Both factors lie along the channels, where XNNPACK's
// kernels would need one of them transposed and cannot add to a result, so this has a kernel of its own.
#include "kernels/filter_gradient.hpp"

#include <algorithm>
#include <functional>
#include <vector>

#include "base/error.hpp"
#include "kernels/vector.hpp"
#include "tensor/copy.hpp"

namespace crosstorch::runtime {
namespace {

// A tile of sums fills the vector registers.
#ifdef __aarch64__
constexpr int64_t kOuterRows = 4;
constexpr int64_t kOuterVectors = 4;
#else
constexpr int64_t kOuterRows = 6;
constexpr int64_t kOuterVectors = 2;
#endif
constexpr int64_t kOuterColumns = kOuterVectors * kLanes;
constexpr int64_t kPixelsAtOnce = 128;

// `left` has `stride` floats for each pixel, and `right` has kOuterColumns.
void add_outer_products(const float* left, int64_t stride, const float* right, int64_t pixels, float* output,
                        int64_t output_stride, int64_t rows, int64_t columns) {
  Floats sums[kOuterRows][kOuterVectors] = {};
  for (int64_t pixel = 0; pixel < pixels; ++pixel, left += stride, right += kOuterColumns) {
#pragma GCC unroll 8
    for (int row = 0; row < kOuterRows; ++row) {
#pragma GCC unroll 8
      for (int index = 0; index < kOuterVectors; ++index) sums[row][index] += left[row] * load(right + index * kLanes);
    }
  }
  float tile[kOuterRows][kOuterColumns];
#pragma GCC unroll 8
  for (int row = 0; row < kOuterRows; ++row) {
#pragma GCC unroll 8
    for (int index = 0; index < kOuterVectors; ++index) store(&tile[row][index * kLanes], sums[row][index]);
  }
  for (int64_t row = 0; row < rows; ++row, output += output_stride) {
    int64_t column = 0;
    for (; column + kLanes <= columns; column += kLanes)
      store(output + column, load(output + column) + load(&tile[row][column]));
    for (; column < columns; ++column) output[column] += tile[row][column];
  }
}

// One group's result is a matrix with a row for each output channel, and a column for each tap and input channel.
class OuterProducts {
 public:
  OuterProducts(const FilterGradientJob& job, int64_t group)
      : job_(job),
        outputs_(job.gradient.sizes[3] / job.groups),
        inputs_(job.input.sizes[3] / job.groups),
        gradient_(job.gradient.floats() + group * outputs_),
        input_(job.input.floats() + group * inputs_),
        left_(round_up(outputs_, kOuterRows) * kPixelsAtOnce) {}

  void add(int64_t first_pixel, int64_t pixels, int64_t first_column, int64_t end_column, float* matrix) {
    const int64_t width = job_.kernel[0] * job_.kernel[1] * inputs_;
    locate(first_pixel, pixels);
    pack_gradients(first_pixel, pixels);
    for (int64_t column = first_column; column < end_column; column += kOuterColumns) {
      const int64_t columns = std::min(kOuterColumns, end_column - column);
      pack_inputs(pixels, column, columns);
      for (int64_t row = 0; row < outputs_; row += kOuterRows) {
        add_outer_products(&left_[row * kPixelsAtOnce], kOuterRows, right_.data(), pixels,
                           matrix + row * width + column, width, std::min(kOuterRows, outputs_ - row), columns);
      }
    }
  }

 private:
  // Where the first tap of a pixel reads.
  struct Origin {
    int64_t y;
    int64_t x;
    int64_t offset;
  };

  void locate(int64_t first, int64_t pixels) {
    const Shape& in = job_.input.sizes;
    const Shape& out = job_.gradient.sizes;
    int64_t x = first % out[2];
    int64_t y = first / out[2] % out[1];
    int64_t image = first / out[2] / out[1];
    for (int64_t pixel = 0; pixel < pixels; ++pixel) {
      const int64_t top = job_.axes[0].position(y, 0);
      const int64_t left = job_.axes[1].position(x, 0);
      origins_[pixel] = {top, left, ((image * in[1] + top) * in[2] + left) * in[3]};
      if (++x < out[2]) continue;
      x = 0;
      y = (y + 1) % out[1];
      image += y == 0 ? 1 : 0;
    }
  }

  // The last tile also gets the values after the group's. Their sums are dropped.
  void pack_gradients(int64_t first, int64_t pixels) {
    const int64_t stride = job_.gradient.sizes[3];
    const int64_t outputs = outputs_;
    for (int64_t pixel = 0; pixel < pixels; ++pixel) {
      const float* source = gradient_ + (first + pixel) * stride;
      float* packed = &left_[pixel * kOuterRows];
      for (int64_t row = 0; row < outputs; row += kOuterRows) {
        std::memcpy(packed + row * kPixelsAtOnce, source + row, kOuterRows * sizeof(float));
      }
    }
  }

  // Each tap copies a whole panel's width. The next tap or the next pixel overwrites what is too much.
  void pack_inputs(int64_t pixels, int64_t first, int64_t columns) {
    struct Run {
      int64_t column, down, across, offset;
    };
    const Shape& in = job_.input.sizes;
    std::array<Run, kOuterColumns> runs;
    Run* end = runs.data();
    for (int64_t column = first; column < first + columns; column += inputs_ - column % inputs_) {
      const int64_t down = column / inputs_ / job_.kernel[1] * job_.axes[0].dilation;
      const int64_t across = column / inputs_ % job_.kernel[1] * job_.axes[1].dilation;
      *end++ = {column - first, down, across, (down * in[2] + across) * in[3] + column % inputs_};
    }
    const uint64_t height = in[1];
    const uint64_t width = in[2];
    for (int64_t pixel = 0; pixel < pixels; ++pixel) {
      const Origin origin = origins_[pixel];
      for (const Run* run = runs.data(); run != end; ++run) {
        const bool is_inside = static_cast<uint64_t>(origin.y + run->down) < height &&
                               static_cast<uint64_t>(origin.x + run->across) < width;
        const float* source = is_inside ? input_ + (origin.offset + run->offset) : kZeros.data();
        std::memcpy(&right_[pixel * kOuterColumns + run->column], source, sizeof kZeros);
      }
    }
  }

  static constexpr std::array<float, kOuterColumns> kZeros{};
  static_assert(sizeof kZeros <= kPadding);

  const FilterGradientJob& job_;
  int64_t outputs_;
  int64_t inputs_;
  const float* gradient_;
  const float* input_;
  std::vector<float> left_;
  alignas(64) std::array<float, (kPixelsAtOnce + 1) * kOuterColumns> right_;
  std::array<Origin, kPixelsAtOnce> origins_;
};

// A small result is summed in several copies, each over some of the pixels. A large one is divided by its columns.
void dense_filter_gradient(Context& context, const FilterGradientJob& job, const Tensor& result) {
  constexpr int64_t kWantedParts = 8;
  constexpr int64_t kMostCopiedFloats = 1 << 20;
  constexpr int64_t kFewestColumns = 8 * kOuterColumns;
  const int64_t size = result.numel();
  const int64_t width = size / result.sizes[0];
  const int64_t pixels = job.gradient.numel() / job.gradient.sizes[3];
  const int64_t copies =
      std::clamp<int64_t>(std::min(pixels / (2 * kPixelsAtOnce), kMostCopiedFloats / size), 1, kWantedParts);
  const int64_t step =
      round_up(std::max(divide_up(width, divide_up(kWantedParts, copies * job.groups)), kFewestColumns), kOuterColumns);
  const int64_t slices = divide_up(width, step);
  const Tensor others = empty(context.pool(), {copies - 1, size});
  std::fill_n(others.floats(), others.numel(), 0.0F);
  context.threads.run(job.groups * copies * slices, [&](int64_t task) {
    const int64_t group = task / slices / copies;
    const int64_t copy = task / slices % copies;
    const int64_t column = task % slices * step;
    float* matrix = (copy == 0 ? result.floats() : others.floats() + (copy - 1) * size) + group * (size / job.groups);
    OuterProducts products(job, group);
    for (int64_t pixel = pixels * copy / copies, end = pixels * (copy + 1) / copies; pixel < end;
         pixel += kPixelsAtOnce) {
      products.add(pixel, std::min(kPixelsAtOnce, end - pixel), column, std::min(column + step, width), matrix);
    }
  });
  for (int64_t copy = 1; copy < copies; ++copy) {
    std::transform(result.floats(), result.floats() + size, others.floats() + (copy - 1) * size, result.floats(),
                   std::plus<>());
  }
}

}  // namespace

Tensor filter_gradient(Context& context, const Tensor& gradient, const Tensor& input, std::array<int64_t, 2> kernel,
                       std::array<WindowAxis, 2> axes, int64_t groups) {
  require(gradient.sizes.size() == 4 && input.sizes.size() == 4 && gradient.sizes[0] == input.sizes[0],
          "the gradient of a convolution does not match its input");
  require(groups > 0 && gradient.sizes[1] % groups == 0 && input.sizes[1] % groups == 0,
          "the groups do not divide the channels");
  const Tensor result = empty(context.pool(), {gradient.sizes[1], kernel[0], kernel[1], input.sizes[1] / groups});
  std::fill_n(result.floats(), result.numel(), 0.0F);
  if (result.numel() > 0 && gradient.numel() > 0) {
    const Tensor slopes = padded_contiguous(context.pool(), gradient.permute({0, 2, 3, 1}));
    const Tensor pixels = padded_contiguous(context.pool(), input.permute({0, 2, 3, 1}));
    const bool is_depthwise = groups > 1 && gradient.sizes[1] == groups && input.sizes[1] == groups;
    (is_depthwise ? depthwise_filter_gradient : dense_filter_gradient)(context, {slopes, pixels, kernel, axes, groups},
                                                                       result);
  }
  return result.permute({0, 3, 1, 2});
}

}  // namespace crosstorch::runtime
