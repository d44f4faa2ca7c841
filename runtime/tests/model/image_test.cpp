#include "image.hpp"

#include <gmock/gmock.h>
#include <png.h>

#include <cstdio>
#include <random>

// libjpeg's header needs <cstdio> before it.
#include <jpeglib.h>

namespace crosstorch::infer {
namespace {

using Bytes = std::vector<unsigned char>;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr ct_dimension kAny = {1, INT64_MAX};

// One row of two pixels. A palette has red and blue, and its red is half transparent.
std::string png_file(int color_type, int depth, Bytes row, int interlace = PNG_INTERLACE_NONE) {
  std::string file;
  png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, nullptr, nullptr);
  png_infop info = png_create_info_struct(png);
  auto append = [](png_structp writer, png_bytep bytes, std::size_t count) {
    static_cast<std::string*>(png_get_io_ptr(writer))->append(bytes, bytes + count);
  };
  png_set_write_fn(png, &file, append, nullptr);
  png_set_IHDR(png, info, 2, 1, depth, color_type, interlace, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
  png_set_gAMA(png, info, 1.0);  // Pillow ignores it.
  if (color_type == PNG_COLOR_TYPE_PALETTE) {
    const png_color palette[] = {{255, 0, 0}, {0, 0, 255}};
    const png_byte alpha = 128;
    png_set_PLTE(png, info, palette, 2);
    png_set_tRNS(png, info, &alpha, 1, nullptr);
  }
  png_write_info(png, info);
  png_bytep rows = row.data();
  png_write_image(png, &rows);
  png_write_end(png, nullptr);
  png_destroy_write_struct(&png, &info);
  return file;
}

// An image of 32 by 24 pixels of one colour.
std::string jpeg_file(J_COLOR_SPACE space, const Bytes& colour, bool is_progressive = false) {
  jpeg_compress_struct info{};
  jpeg_error_mgr errors{};
  info.err = jpeg_std_error(&errors);
  jpeg_create_compress(&info);
  unsigned char buffer[4096];
  unsigned char* start = buffer;
  unsigned long size = sizeof buffer;
  jpeg_mem_dest(&info, &start, &size);
  info.image_width = 32;
  info.image_height = 24;
  info.input_components = static_cast<int>(colour.size());
  info.in_color_space = space;
  jpeg_set_defaults(&info);
  jpeg_set_quality(&info, 100, TRUE);
  if (is_progressive) jpeg_simple_progression(&info);
  jpeg_start_compress(&info, TRUE);
  Bytes row;
  for (int x = 0; x < 32; ++x) row.insert(row.end(), colour.begin(), colour.end());
  for (unsigned char* rows = row.data(); info.next_scanline < 24;) jpeg_write_scanlines(&info, &rows, 1);
  jpeg_finish_compress(&info);
  jpeg_destroy_compress(&info);
  return {start, start + size};
}

Array parse_as(const std::string& file, const std::vector<ct_dimension>& shape, ct_type type = CT_UINT8) {
  return parse_image(file, {"image", type, 0, shape.size(), shape.data()});
}

Bytes rgba_of(const std::string& file) { return parse_as(file, {kAny, kAny, {4, 4}}).bytes; }

std::string image_refusal(const std::string& file, const std::vector<ct_dimension>& shape,
                          ct_type type = CT_UINT8) try {
  return "accepted as " + describe(parse_as(file, shape, type).view());
} catch (const BadInput& error) {
  return error.what();
}

TEST(Image, TakesTheLayoutOfTheInput) {
  const std::string file = png_file(PNG_COLOR_TYPE_RGB, 8, {255, 0, 0, 10, 200, 30});
  auto expect = [&](const std::vector<ct_dimension>& shape, const char* description, const Bytes& bytes) {
    Array array = parse_as(file, shape);
    EXPECT_EQ(describe(array.view()), description);
    EXPECT_EQ(array.bytes, bytes) << description;
  };
  expect({kAny, kAny}, "uint8 [1, 2]", {76, 124});
  expect({{1, 1}, kAny, kAny}, "uint8 [1, 1, 2]", {76, 124});
  expect({kAny, {1, 1}, {2, 2}}, "uint8 [1, 1, 2]", {76, 124});
  expect({{3, 3}, kAny, kAny}, "uint8 [3, 1, 2]", {255, 10, 0, 200, 0, 30});
  expect({kAny, {4, 4}, kAny, kAny}, "uint8 [1, 4, 1, 2]", {255, 10, 0, 200, 0, 30, 255, 255});
  expect({{1, 1}, kAny, kAny, {3, 3}}, "uint8 [1, 1, 2, 3]", {255, 0, 0, 10, 200, 30});
  // The first size could count channels too, but the image would then have to be 3 pixels wide.
  expect({{1, 1}, {2, 2}, {3, 3}}, "uint8 [1, 2, 3]", {255, 0, 0, 10, 200, 30});
  EXPECT_THAT(image_refusal(file, {{3, 3}, kAny, kAny}, CT_FLOAT32), HasSubstr("'image' is not a uint8 image"));
  EXPECT_THAT(image_refusal(file, {kAny, kAny, kAny}), HasSubstr("not a uint8 image"));
  EXPECT_THAT(image_refusal(file, {{2, 2}, {3, 3}, kAny, kAny}), HasSubstr("not a uint8 image"));
}

TEST(Image, ConvertsEveryKindOfPng) {
  EXPECT_THAT(rgba_of(png_file(PNG_COLOR_TYPE_GRAY, 2, {0b0111'0000})),
              ElementsAre(85, 85, 85, 255, 255, 255, 255, 255));
  EXPECT_THAT(rgba_of(png_file(PNG_COLOR_TYPE_GA, 8, {1, 2, 3, 4})), ElementsAre(1, 1, 1, 2, 3, 3, 3, 4));
  EXPECT_THAT(rgba_of(png_file(PNG_COLOR_TYPE_PALETTE, 4, {0x01})), ElementsAre(255, 0, 0, 128, 0, 0, 255, 255));
  for (const int interlace : {PNG_INTERLACE_NONE, PNG_INTERLACE_ADAM7}) {
    EXPECT_THAT(rgba_of(png_file(PNG_COLOR_TYPE_RGB, 16, {1, 255, 2, 0, 3, 0, 4, 0, 5, 0, 6, 0}, interlace)),
                ElementsAre(1, 2, 3, 255, 4, 5, 6, 255));
    EXPECT_THAT(rgba_of(png_file(PNG_COLOR_TYPE_GRAY, 16, {0, 200, 1, 0}, interlace)),
                ElementsAre(200, 200, 200, 255, 255, 255, 255, 255));
  }
}

TEST(Image, ConvertsEveryKindOfJpeg) {
  auto expect = [](const std::string& file, const Bytes& colour) {
    const Bytes pixels = rgba_of(file);
    ASSERT_EQ(pixels.size(), 32U * 24 * 4);
    for (std::size_t i = 0; i < pixels.size(); ++i) ASSERT_NEAR(pixels[i], colour[i % 4], 1) << i;
  };
  expect(jpeg_file(JCS_RGB, {200, 100, 50}), {200, 100, 50, 255});
  expect(jpeg_file(JCS_RGB, {200, 100, 50}, true), {200, 100, 50, 255});
  expect(jpeg_file(JCS_GRAYSCALE, {90}), {90, 90, 90, 255});
  expect(jpeg_file(JCS_CMYK, {255, 100, 0, 51}), {51, 20, 0, 255});
  // Some cameras write bytes between two markers.
  expect(jpeg_file(JCS_GRAYSCALE, {90}).insert(20, "abc"), {90, 90, 90, 255});
}

TEST(Image, RefusesADamagedFile) {
  const std::string png = png_file(PNG_COLOR_TYPE_RGB, 8, {1, 2, 3, 4, 5, 6});
  const std::string jpeg = jpeg_file(JCS_RGB, {200, 100, 50});
  const std::string progressive = jpeg_file(JCS_RGB, {200, 100, 50}, true);
  // The last 12 bytes of a PNG file and the last 2 of a JPEG file only mark the end.
  for (const std::string& file : {png.substr(0, png.size() - 12), jpeg.substr(0, jpeg.size() - 2), progressive}) {
    for (std::size_t size = 4; size < file.size(); ++size) {
      EXPECT_THAT(image_refusal(file.substr(0, size), {kAny, kAny}), HasSubstr("it is a damaged")) << size;
    }
  }
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the test must be repeatable.
  for (int i = 0; i < 200; ++i) {
    std::string damaged = png;
    const std::size_t in_pixels = png.find("IDAT") + 4 + (random() % 12);
    damaged[in_pixels] = static_cast<char>(damaged[in_pixels] + 1 + (random() % 255));
    EXPECT_THAT(image_refusal(damaged, {kAny, kAny}), HasSubstr("it is a damaged PNG file"));
  }
  const std::string huge = std::string(jpeg).replace(jpeg.find("\xff\xc0") + 5, 4, "\xf0\xf0\xf0\xf0");
  EXPECT_THAT(image_refusal(huge, {kAny, kAny}), HasSubstr("61680 by 61680 pixels is too large"));
}

}  // namespace
}  // namespace crosstorch::infer
