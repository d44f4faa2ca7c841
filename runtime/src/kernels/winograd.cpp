#include "kernels/winograd.hpp"

#include <atomic>
#include <cmath>
#include <utility>

#include "kernels/pixel_range.hpp"
#include "kernels/product.hpp"
#include "kernels/winograd_transforms.hpp"

namespace crosstorch::runtime {
namespace winograd {
namespace {

constexpr int kPlanes = kPoints * kPoints;
// The weights of this many inputs are transformed at a time, and stay in the cache.
constexpr int64_t kDepth = 64;
// Those weights serve a block of at most this many tiles.
constexpr int64_t kMostTiles = 64;

int64_t count_tiles(const Shape& out) { return out[0] * divide_up(out[1], kOutputs) * divide_up(out[2], kOutputs); }

bool is_faster(const Window& window, const PackedFilter& filter) {
  for (int axis = 0; axis < 2; ++axis) {
    const WindowAxis& along = window.axes[axis];
    if (window.filter.sizes[2 + axis] != kTaps || along.stride != 1 || std::abs(along.dilation) != 1) return false;
  }
  if (filter.groups() != 1 || !window.output.is_contiguous() || filter.panel_width() % kLanes != 0) return false;
  // The times for one pair of an input and an output channel, in multiplications.
  constexpr int64_t kForWeights = 160;
  constexpr int64_t kForTile = 400;
  const Shape& out = window.output.sizes;
  const int64_t per_tile = kPlanes * 5 / 4 + kForTile / filter.inputs() + kForTile / filter.outputs();
  return filter.inputs() >= 16 && kForWeights + count_tiles(out) * per_tile < filter.taps() * out[0] * out[1] * out[2];
}

class Convolution {
 public:
  Convolution(Context& context, const Window& window, const PackedFilter& filter)
      : context_(context),
        window_(window),
        filter_(filter),
        in_(window.input.sizes),
        out_(window.output.sizes),
        blocks_(count_tiles(out_), divide_up(count_tiles(out_), kMostTiles)),
        plane_floats_(blocks_.size(0) * kDepth + kCacheLine / int64_t{sizeof(float)}),
        block_floats_(divide_up(filter.inputs(), kDepth) * kPlanes * plane_floats_),
        zero_(empty(context.pool(), {filter.inputs()})) {
    std::fill_n(zero_.floats(), filter.inputs(), 0.0F);
  }

  bool run() {
    const int64_t threads = context_.threads.size();
    // Each thread takes whole blocks while there are enough, and the threads then share each of the others.
    const int64_t whole = blocks_.parts() / threads * threads;
    context_.threads.run(whole, [&](int64_t block) {
      const Tensor inputs = empty(context_.pool(), {block_floats_});
      prepare_tiles(block, 0, blocks_.size(block), inputs.floats());
      compute_panels(block, 0, divide_up(filter_.outputs(), filter_.panel_width()), inputs.floats());
    });
    for (int64_t block = whole; block < blocks_.parts(); ++block) share_block(block);
    if (has_failed_) return false;
    const EvenSplit pixels(out_[0] * out_[1] * out_[2], filter_.needs_finish() ? threads : 1);
    context_.threads.run(pixels.parts(), [&](int64_t part) {
      filter_.finish(0, 0, out_[3], window_.output.floats() + pixels.start(part) * out_[3], pixels.size(part), out_[3]);
    });
    return true;
  }

 private:
  void share_block(int64_t block) {
    const Tensor inputs = empty(context_.pool(), {block_floats_});
    const EvenSplit tiles(blocks_.size(block), context_.threads.size());
    context_.threads.run(tiles.parts(), [&](int64_t part) {
      prepare_tiles(block, tiles.start(part), tiles.start(part + 1), inputs.floats());
    });
    const int64_t count = divide_up(filter_.outputs(), filter_.panel_width());
    const EvenSplit panels(count, std::min(count, 2 * tiles.parts()));
    context_.threads.run(panels.parts(), [&](int64_t part) {
      compute_panels(block, panels.start(part), panels.start(part + 1), inputs.floats());
    });
  }

  std::array<const float*, kPlanes> pixels_of(const OutputPixel& corner) const {
    const auto [vertical, horizontal] = window_.axes;
    const int64_t top = std::min(vertical.position(corner.y, 0), vertical.position(corner.y, kTaps - 1));
    const int64_t left = std::min(horizontal.position(corner.x, 0), horizontal.position(corner.x, kTaps - 1));
    const float* image = window_.input.floats() + corner.image * window_.input.strides[0];
    std::array<const float*, kPlanes> pixels;
    pixels.fill(zero_.floats());
    for (int64_t y = std::max<int64_t>(top, 0); y < std::min(top + kPoints, in_[1]); ++y) {
      for (int64_t x = std::max<int64_t>(left, 0); x < std::min(left + kPoints, in_[2]); ++x) {
        pixels[(y - top) * kPoints + x - left] = image + (y * in_[2] + x) * in_[3];
      }
    }
    return pixels;
  }

  // Writes some tiles of a block as [inputs / kDepth, plane, tile, kDepth].
  void prepare_tiles(int64_t block, int64_t first, int64_t end, float* inputs) const {
    OutputPixel corner(out_, blocks_.start(block) + first, kOutputs);
    const int64_t plane_floats = plane_floats_;
    for (int64_t tile = first; tile < end; ++tile, corner.advance(out_)) {
      const std::array<const float*, kPlanes> pixels = pixels_of(corner);
      for (int64_t channel = 0, channels = in_[3]; channel < channels; channel += kLanes) {
        float* to = inputs + channel / kDepth * kPlanes * plane_floats + tile * kDepth + channel % kDepth;
        transform_square<kPoints, kPoints, transform_inputs>(
            [&](int row, int column) { return load(pixels[row * kPoints + column] + channel); },
            [&](int /*row*/, int /*column*/, Floats value) { store(std::exchange(to, to + plane_floats), value); });
      }
    }
  }

  // Writes a panel for each plane of one row of planes, from `floats` values of each tap.
  void prepare_weights(int row, const float* taps, int64_t floats, float* panels) const {
    const int64_t across = tap_floats() * window_.axes[1].dilation;
    const int64_t down = kTaps * tap_floats() * window_.axes[0].dilation;
    const float* middle = taps + (kTaps + 1) * tap_floats();
    const int64_t panel_floats = (1 + kDepth) * filter_.panel_width();
    panels += filter_.panel_width();
    const auto transform = [&](const auto& value_at) {
      for (int64_t index = 0; index < floats; index += kLanes) {
        const float* place = middle + index;
        const Line<kPoints> line =
            transform_weights({value_at(place - across), value_at(place), value_at(place + across)});
#pragma unroll
        for (int column = 0; column < kPoints; ++column) store(panels + column * panel_floats + index, line[column]);
      }
    };
    if (row == 0 || row == kPoints - 1) {
      transform([offset = row == 0 ? -down : down](const float* place) { return load(place + offset); });
    } else {
      transform([down, point = kFinitePoints[row]](const float* place) {
        return load(place - down) + point * (load(place) + point * load(place + down));
      });
    }
  }

  int64_t tap_floats() const { return (filter_.panel_floats() - filter_.panel_width()) / filter_.taps(); }

  void compute_panels(int64_t block, int64_t first, int64_t end, const float* inputs) {
    const int64_t width = filter_.panel_width();
    const int64_t panel_floats = (1 + kDepth) * width;
    const Tensor weights = empty(context_.pool(), {kPoints, panel_floats});
    const Tensor products = empty(context_.pool(), {blocks_.size(0), kPlanes, width});
    for (int plane = 0; plane < kPoints; ++plane) std::fill_n(weights.floats() + plane * panel_floats, width, 0.0F);
    for (int64_t panel = first; panel < end && !has_failed_; ++panel) {
      const float* bias = filter_.panels(0, panel * width);
      for (int64_t input = 0; input < in_[3]; input += kDepth) {
        const float* taps = bias + (1 + input) * width;
        const float* next = input + kDepth < in_[3] ? taps + kDepth * width : bias + filter_.panel_floats();
        multiply_planes(blocks_.size(block), input, inputs, taps, weights.floats(), next, products.floats());
      }
      write_tiles(block, panel * width, bias, products.floats());
    }
  }

  // Adds the products of kDepth inputs, and meanwhile loads the weights at `next` of each tap.
  void multiply_planes(int64_t rows, int64_t input, const float* inputs, const float* taps, float* weights,
                       const float* next, float* products) const {
    constexpr int kPlanesPerTap = kPlanes / (kTaps * kTaps);
    const TileKernel kernel(rows, false);
    const EvenSplit tiles(rows, divide_up(rows, kernel.height()));
    const int64_t width = filter_.panel_width();
    const int64_t depth = std::min(kDepth, in_[3] - input);
    const uintptr_t step = divide_up(kCacheLine, tiles.parts());
    const uintptr_t tap_bytes = tap_floats() * sizeof(float);
    inputs += input / kDepth * kPlanes * plane_floats_;
    Prefetch prefetch = {0, step};
    for (int plane = 0; plane < kPlanes; ++plane, inputs += plane_floats_) {
      if (plane % kPoints == 0)
        prepare_weights(plane / kPoints, taps, std::min(kDepth * width, tap_floats() - input * width), weights);
      if (plane % kPlanesPerTap == 0)
        prefetch.address = reinterpret_cast<uintptr_t>(next) + plane / kPlanesPerTap * tap_bytes;
      float* sums = products + plane * width;
      kernel.multiply(tiles, width, depth, inputs, kDepth, weights + plane % kPoints * (1 + kDepth) * width, sums,
                      kPlanes * width, kNoClamp, {input == 0 ? nullptr : sums, prefetch});
      prefetch = prefetch.after(tiles.parts() * kDepth);
    }
  }

  // Writes the outputs of one panel, from `first` on.
  void write_tiles(int64_t block, int64_t first, const float* bias, const float* products) {
    const int64_t width = filter_.panel_width();
    const int64_t channels = out_[3];
    const int64_t line = out_[2] * channels;
    const Floats lowest = splat(filter_.clamp().lowest);
    const Floats highest = splat(filter_.clamp().highest);
    const float* addend = window_.addend;
    float* output = window_.output.floats();
    Floats zero_if_finite{};
    OutputPixel corner(out_, blocks_.start(block), kOutputs);
    for (int64_t tile = 0; tile < blocks_.size(block); ++tile, products += kPlanes * width, corner.advance(out_)) {
      const int64_t rows = std::min<int64_t>(kOutputs, out_[1] - corner.y);
      const int64_t columns = std::min<int64_t>(kOutputs, out_[2] - corner.x);
      for (int64_t lane = 0; lane < std::min(width, channels - first); lane += kLanes) {
        std::array<Line<kOutputs>, kOutputs> sums;
        Floats total{};
        transform_square<kPoints, kOutputs, transform_products>(
            [&](int row, int column) { return load(products + (row * kPoints + column) * width + lane); },
            [&](int row, int column, Floats value) { total += sums[row][column] = value; });
        zero_if_finite += total * 0;
        const int64_t count = channels - first - lane;
        const int64_t start = (corner.image * out_[1] + corner.y) * line + corner.x * channels + first + lane;
        const Floats offset = load(bias + lane);
        for (int64_t row = 0; row < rows; ++row) {
          for (int64_t column = 0, place = start + row * line; column < columns; ++column, place += channels) {
            Floats value = sums[row][column] + offset;
            if (addend != nullptr) value += load_up_to(addend + place, count);
            store_up_to(output + place, count, at_most(at_least(value, lowest), highest));
          }
        }
      }
    }
    if (__builtin_reduce_or(zero_if_finite != 0) != 0) has_failed_ = true;
  }

  Context& context_;
  const Window& window_;
  const PackedFilter& filter_;
  const Shape& in_;
  const Shape& out_;
  const EvenSplit blocks_;
  // One more cache line than a plane needs keeps the planes in different sets of the cache.
  const int64_t plane_floats_;
  const int64_t block_floats_;
  const Tensor zero_;
  std::atomic<bool> has_failed_ = false;
};

}  // namespace
}  // namespace winograd

bool try_winograd(Context& context, const Window& window, const PackedFilter& filter) {
  return winograd::is_faster(window, filter) && has_narrow_range(context, window.input) &&
         winograd::Convolution(context, window, filter).run();
}

}  // namespace crosstorch::runtime
