#include "image.hpp"

#include <algorithm>
#include <span>

namespace crosstorch::infer {
namespace {

constexpr std::string_view kJpegMagic = "\xff\xd8\xff";
constexpr std::string_view kPngMagic = "\x89PNG";

// Where an input's shape has the image's rows and columns. A leading dimension beside the channels has the size 1.
struct ImageLayout {
  std::size_t height_at;
  std::int64_t channels;
  bool is_planar;
};

bool admits(const ct_dimension& dimension, std::int64_t size) { return dimension.min <= size && size <= dimension.max; }

bool is_channel_count(const ct_dimension& dimension) {
  return dimension.min == dimension.max && (dimension.min == 1 || dimension.min == 3 || dimension.min == 4);
}

std::vector<ImageLayout> possible_layouts(const ct_input& input) {
  const std::span shape(input.shape, input.rank);
  if (input.type != CT_UINT8 || shape.size() < 2 || shape.size() > 4) return {};
  if (shape.size() == 2) return {{0, 1, true}};
  if (shape.size() == 4 && !admits(shape[0], 1)) return {};
  const std::size_t first = shape.size() - 3;
  std::vector<ImageLayout> layouts;
  if (is_channel_count(shape[first])) layouts.push_back({first + 1, shape[first].min, true});
  if (is_channel_count(shape.back())) layouts.push_back({first, shape.back().min, false});
  // Three dimensions of which only the first varies are a batch of grey images.
  if (layouts.empty() && shape.size() == 3 && admits(shape[0], 1) && shape[1].min == shape[1].max &&
      shape[2].min == shape[2].max) {
    layouts.push_back({1, 1, true});
  }
  return layouts;
}

std::vector<std::int64_t> shape_of(const Pixels& pixels, const ImageLayout& layout, std::size_t rank) {
  std::vector<std::int64_t> shape(rank, 1);
  shape[layout.height_at] = pixels.height;
  shape[layout.height_at + 1] = pixels.width;
  if (rank > 2) shape[layout.is_planar ? layout.height_at - 1 : rank - 1] = layout.channels;
  return shape;
}

// The weights of ITU-R 601 in units of 1/65536.
unsigned char luma(const unsigned char* rgb) {
  return ((19595 * rgb[0]) + (38470 * rgb[1]) + (7471 * rgb[2]) + 32768) >> 16;
}

}  // namespace

void Pixels::resize(std::uint32_t columns, std::uint32_t rows) {
  constexpr std::uint64_t kMostPixels = 250'000'000;
  if (std::uint64_t{columns} * rows > kMostPixels) {
    throw BadInput("an image of " + std::to_string(columns) + " by " + std::to_string(rows) + " pixels is too large");
  }
  width = columns;
  height = rows;
  rgba.resize(std::size_t{4} * width * height);
}

bool is_image(std::string_view file) { return file.starts_with(kJpegMagic) || file.starts_with(kPngMagic); }

Array parse_image(std::string_view file, const ct_input& input) {
  const std::vector<ImageLayout> layouts = possible_layouts(input);
  if (layouts.empty()) {
    throw BadInput(std::string("it is an image, and the input '") + input.name +
                   "' is not a uint8 image with 1, 3 or 4 channels\n  help: save the input with numpy.save, or export "
                   "a model that takes uint8 pixels");
  }
  const Pixels pixels = file.starts_with(kPngMagic) ? decode_png(file) : decode_jpeg(file);
  const auto fitting = std::find_if(layouts.begin(), layouts.end(), [&](const ImageLayout& layout) {
    return admits(input.shape[layout.height_at], pixels.height) &&
           admits(input.shape[layout.height_at + 1], pixels.width);
  });
  // If the size fits no layout, the model's own check of its inputs describes the mismatch.
  const ImageLayout& layout = fitting != layouts.end() ? *fitting : layouts.front();
  Array array(CT_UINT8, shape_of(pixels, layout, input.rank));
  const std::size_t count = pixels.rgba.size() / 4;
  const auto channels = static_cast<std::size_t>(layout.channels);
  for (std::size_t i = 0; i < count; ++i) {
    const unsigned char* pixel = &pixels.rgba[4 * i];
    for (std::size_t channel = 0; channel < channels; ++channel) {
      array.bytes[layout.is_planar ? (channel * count) + i : (i * channels) + channel] =
          channels == 1 ? luma(pixel) : pixel[channel];
    }
  }
  return array;
}

}  // namespace crosstorch::infer
