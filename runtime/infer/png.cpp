#include <png.h>

#include <cstdio>
#include <cstring>
#include <new>

#include "image.hpp"

namespace crosstorch::infer {
namespace {

// libpng reports an error with a call that must not return. An exception cannot pass through its functions on every
// target, so that call jumps back to read().
class PngReader {
 public:
  explicit PngReader(std::string_view file)
      : rest_(file),
        png_(png_create_read_struct(PNG_LIBPNG_VER_STRING, this, fail, ignore_warning)),
        info_(png_create_info_struct(png_)) {}
  PngReader(const PngReader&) = delete;
  PngReader& operator=(const PngReader&) = delete;
  ~PngReader() { png_destroy_read_struct(&png_, &info_, nullptr); }

  void read(Pixels& pixels) {
    if (info_ == nullptr) throw std::bad_alloc();
    if (setjmp(png_jmpbuf(png_)) != 0) throw BadInput(std::string("it is a damaged PNG file: ") + reason_);
    png_set_read_fn(png_, this, supply);
    png_read_info(png_, info_);
    pixels.resize(png_get_image_width(png_, info_), png_get_image_height(png_, info_));
    // Pillow limits 16-bit grey values to 255, and takes the high byte of all other 16-bit samples.
    const bool is_clipped =
        png_get_color_type(png_, info_) == PNG_COLOR_TYPE_GRAY && png_get_bit_depth(png_, info_) == 16;
    if (is_clipped) {
      png_set_read_user_transform_fn(png_, clip_row);
    } else {
      png_set_strip_16(png_);
    }
    png_set_expand(png_);
    png_set_gray_to_rgb(png_);
    png_set_add_alpha(png_, 0xffff, PNG_FILLER_AFTER);
    if (is_clipped) png_set_user_transform_info(png_, nullptr, 8, 4);
    const int passes = png_set_interlace_handling(png_);
    png_read_update_info(png_, info_);
    for (int pass = 0; pass < passes; ++pass) {
      for (std::size_t y = 0; y < pixels.height; ++y) png_read_row(png_, &pixels.rgba[4 * y * pixels.width], nullptr);
    }
  }

 private:
  [[noreturn]] static void fail(png_structp png, const char* reason) {
    auto* reader = static_cast<PngReader*>(png_get_error_ptr(png));
    std::snprintf(reader->reason_, sizeof reader->reason_, "%s", reason);
    png_longjmp(png, 1);
  }

  // Warnings concern chunks that do not change the pixels, such as a colour profile.
  static void ignore_warning(png_structp /*png*/, const char* /*reason*/) {}

  static void supply(png_structp png, png_bytep bytes, std::size_t count) {
    std::string_view& rest = static_cast<PngReader*>(png_get_io_ptr(png))->rest_;
    if (count > rest.size()) png_error(png, "it is truncated");
    std::memcpy(bytes, rest.data(), count);
    rest.remove_prefix(count);
  }

  // Turns a row of big-endian 16-bit samples into bytes.
  static void clip_row(png_structp /*png*/, png_row_infop row, png_bytep samples) {
    for (std::size_t i = 0; i < std::size_t{4} * row->width; ++i)
      samples[i] = samples[2 * i] != 0 ? 255 : samples[(2 * i) + 1];
  }

  std::string_view rest_;
  char reason_[200]{};
  png_structp png_;
  png_infop info_;
};

}  // namespace

Pixels decode_png(std::string_view file) {
  Pixels pixels;
  PngReader(file).read(pixels);
  return pixels;
}

}  // namespace crosstorch::infer
