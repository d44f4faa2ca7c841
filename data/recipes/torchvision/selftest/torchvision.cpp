#include <torchvision/io/image/cpu/decode_jpeg.h>
#include <torchvision/io/image/cpu/decode_png.h>
#include <torchvision/ops/nms.h>
#include <torchvision/ops/roi_align.h>

#include "../torch/tensors.hpp"
#include "check.hpp"
#include "images.hpp"

namespace selftest {
namespace {

const Check kNms("torchvision.nms", [] {
  // Boxes 0 and 1 overlap by 81/119, boxes 1 and 3 by 45/155, and box 2 stands apart.
  const at::Tensor boxes = tensor_of({0, 0, 10, 10, 1, 1, 11, 11, 30, 30, 40, 40, 6, 0, 16, 10}, {4, 4});
  const at::Tensor scores = tensor_of({0.8, 0.9, 0.6, 0.7}, {4});
  expect_tensor("boxes kept at 0.7", vision::ops::nms(boxes, scores, 0.7), {1, 0, 3, 2}, 0);
  expect_tensor("boxes kept at 0.5", vision::ops::nms(boxes, scores, 0.5), {1, 3, 2}, 0);
  expect_tensor("boxes kept at 0.2", vision::ops::nms(boxes, scores, 0.2), {1, 2}, 0);
});

// Pools the region from (0.5, 1) to (4.5, 4) into 2 x 2 bins, whose centres are at x = 1.5, 3.5 and y = 1.75, 3.25.
at::Tensor pool_region(const at::Tensor& image) {
  const at::Tensor region = tensor_of({0, 0.5, 1, 4.5, 4}, {1, 5}, image.scalar_type());
  return vision::ops::roi_align(image, region, 1, 2, 2, 2, false);
}

const Check kRoiAlign("torchvision.roi-align", [] {
  Values plane;  // x + 10 y, whose mean over a bin is its value at the centre.
  for (int y = 0; y < 6; ++y) {
    for (int x = 0; x < 6; ++x) plane.push_back(x + 10 * y);
  }
  expect_tensor("roi_align", pool_region(tensor_of(plane, {1, 1, 6, 6})), {19, 21, 34, 36}, 1e-4);
});

const Check kRoiAlignBackward("torchvision.roi-align-backward", [] {
  const auto loss = [](const at::Tensor& image) { return pool_region(image).exp().sum(); };
  expect_autograd("roi_align's gradient", loss, {1, 1, 6, 6});
});

void expect_pixels(const Image& image, const at::Tensor& pixels) {
  expect_image(image, pixels.size(2), pixels.size(1), values_of(pixels.permute({1, 2, 0})));
}

const Check kVisionJpeg("torchvision.decode-jpeg", [] {
  const Image image = sample_jpeg();
  expect_pixels(image,
                vision::image::decode_jpeg(at::tensor(image.file, at::kByte), vision::image::IMAGE_READ_MODE_RGB));
});

const Check kVisionPng("torchvision.decode-png", [] {
  const Image image = sample_png();
  expect_pixels(image,
                vision::image::decode_png(at::tensor(image.file, at::kByte), vision::image::IMAGE_READ_MODE_RGB));
});

}  // namespace
}  // namespace selftest
