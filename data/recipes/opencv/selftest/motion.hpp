// A smooth pattern that moves, for the checks of optical flow.
#pragma once

#include <cmath>
#include <opencv2/core.hpp>

#include "check.hpp"

namespace selftest {

inline cv::Mat_<uchar> waves(int right, int down) {
  cv::Mat_<uchar> image(64, 64);
  for (int y = 0; y < image.rows; ++y) {
    for (int x = 0; x < image.cols; ++x)
      image(y, x) = cv::saturate_cast<uchar>(128 + 60 * std::sin((x - right) / 4.0) + 60 * std::cos((y - down) / 5.0));
  }
  return image;
}

}  // namespace selftest
