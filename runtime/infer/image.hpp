// JPEG and PNG files as the uint8 tensors that Pillow's Image.open(file).convert(mode) gives.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "array.hpp"

namespace crosstorch::infer {

// Four bytes for each pixel: red, green, blue and alpha.
struct Pixels {
  // Throws BadInput for a size that only a damaged file has.
  void resize(std::uint32_t columns, std::uint32_t rows);

  std::uint32_t width = 0;
  std::uint32_t height = 0;
  std::vector<unsigned char> rgba;
};

// They throw BadInput with a reason. A model without an image input links no_decoders.cpp in place of their files.
Pixels decode_jpeg(std::string_view file);
Pixels decode_png(std::string_view file);

bool is_image(std::string_view file);

// Gives the image the channels and the order of dimensions that the input has. It does not change the image's size.
Array parse_image(std::string_view file, const ct_input& input);

}  // namespace crosstorch::infer
