#include <csetjmp>
#include <cstdio>

// libjpeg's headers need <cstdio> before them.
#include <jerror.h>
#include <jpeglib.h>

#include "image.hpp"

namespace crosstorch::infer {
namespace {

// libjpeg reports an error with a call that must not return. An exception cannot pass through its functions on every
// target, so that call jumps back to read().
class JpegReader {
 public:
  JpegReader() {
    info_.err = jpeg_std_error(&errors_);
    info_.client_data = this;
    errors_.error_exit = fail;
    errors_.emit_message = warn;
  }
  JpegReader(const JpegReader&) = delete;
  JpegReader& operator=(const JpegReader&) = delete;
  ~JpegReader() { jpeg_destroy_decompress(&info_); }

  void read(std::string_view file, Pixels& pixels) {
    if (setjmp(on_error_) != 0) throw BadInput(std::string("it is a damaged or unsupported JPEG file: ") + reason_);
    jpeg_create_decompress(&info_);
    jpeg_mem_src(&info_, reinterpret_cast<const unsigned char*>(file.data()), file.size());
    jpeg_read_header(&info_, TRUE);
    if (info_.out_color_space != JCS_CMYK) info_.out_color_space = JCS_EXT_RGBA;
    pixels.resize(info_.image_width, info_.image_height);
    jpeg_start_decompress(&info_);
    while (info_.output_scanline < pixels.height) {
      unsigned char* row = &pixels.rgba[std::size_t{4} * pixels.width * info_.output_scanline];
      jpeg_read_scanlines(&info_, &row, 1);
    }
    if (info_.out_color_space == JCS_CMYK) convert_inks(pixels);
  }

 private:
  [[noreturn]] static void fail(j_common_ptr info) {
    auto* reader = static_cast<JpegReader*>(info->client_data);
    info->err->format_message(info, reader->reason_);
    std::longjmp(reader->on_error_, 1);
  }

  // After most warnings libjpeg invents pixels. These four are common in cameras' files, and cost no pixel.
  static void warn(j_common_ptr info, int level) {
    const int code = info->err->msg_code;
    const bool is_harmless = code == JWRN_EXTRANEOUS_DATA || code == JWRN_JFIF_MAJOR || code == JWRN_ADOBE_XFORM ||
                             code == JWRN_NOT_SEQUENTIAL;
    if (level < 0 && !is_harmless) fail(info);
  }

  // A CMYK file holds 255 where there is no ink.
  static void convert_inks(Pixels& pixels) {
    for (std::size_t i = 0; i < pixels.rgba.size(); i += 4) {
      unsigned char* pixel = &pixels.rgba[i];
      for (int channel = 0; channel < 3; ++channel) pixel[channel] = ((pixel[channel] * pixel[3]) + 127) / 255;
      pixel[3] = 255;
    }
  }

  jpeg_decompress_struct info_{};
  jpeg_error_mgr errors_{};
  std::jmp_buf on_error_{};
  char reason_[JMSG_LENGTH_MAX]{};
};

}  // namespace

Pixels decode_jpeg(std::string_view file) {
  Pixels pixels;
  JpegReader().read(file, pixels);
  return pixels;
}

}  // namespace crosstorch::infer
