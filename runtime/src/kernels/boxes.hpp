// torchvision's operators on boxes, for float32.
#pragma once

#include "tensor/tensor.hpp"

namespace crosstorch::runtime {

// The indices of the boxes that no kept box with a higher score overlaps by more than the threshold, best first.
Tensor nms(BufferPool* pool, const Tensor& boxes, const Tensor& scores, double threshold);

struct RoiOptions {
  float scale;
  int64_t height;
  int64_t width;
  int64_t samples;  // Along each side of a bin. Unless it is positive, there is one for each pixel.
  bool is_aligned;
  bool is_position_sensitive;  // Each bin has its own channels of the image.
};

// The result is channels-last. It is NaN for a region with a coordinate that is not finite.
Tensor roi_align(BufferPool* pool, const Tensor& images, const Tensor& regions, const RoiOptions& options);

// The maximum of each bin, or its mean if it is position-sensitive. It ignores `samples` and `is_aligned`.
Tensor roi_pool(BufferPool* pool, const Tensor& images, const Tensor& regions, const RoiOptions& options);

}  // namespace crosstorch::runtime
