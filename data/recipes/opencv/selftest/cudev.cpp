#include <opencv2/core/cuda.hpp>

#include "check.hpp"

namespace selftest {
namespace {

const Check kGpuMat("opencv.cuda", [] {
  // Without CUDA in the build this text is missing, and there would never be a GPU.
  expect(cv::getBuildInformation().find("NVIDIA GPU arch") != std::string::npos, "OpenCV was built without CUDA");
  if (cv::cuda::getCudaEnabledDeviceCount() <= 0)
    throw NotRun("there is no GPU, or no driver for this release of CUDA");
  const cv::Mat input = (cv::Mat_<float>(1, 2) << 3, 7);
  cv::cuda::GpuMat on_gpu;
  cv::cuda::GpuMat(input).convertTo(on_gpu, CV_32F, 2, 1);
  cv::Mat_<float> output;
  on_gpu.download(output);
  expect_close("2x + 1", {output.begin(), output.end()}, {7, 15}, 0);
});

}  // namespace
}  // namespace selftest
