#include <opencv2/videoio.hpp>
#include <opencv2/videoio/registry.hpp>
#include <string>

#include "check.hpp"
#include "scratch.hpp"

namespace selftest {
namespace {

void expect_round_trip(cv::VideoCaptureAPIs backend, int codec) {
  const Scratch scratch;
  const std::string file = scratch.path() + "/clip.avi";
  const Values greys = {40, 120, 200};
  cv::VideoWriter writer(file, backend, codec, 25, {32, 32});
  expect(writer.isOpened(), "the clip cannot be written");
  for (const double grey : greys) writer.write(cv::Mat(32, 32, CV_8UC3, cv::Scalar::all(grey)));
  writer.release();
  cv::VideoCapture reader(file, backend);
  Values found;
  for (cv::Mat frame; reader.read(frame);) found.push_back(cv::mean(frame)[1]);
  expect_close("each frame's grey", found, greys, 4);
}

const Check kClip("opencv.videoio", [] {
  expect(cv::videoio_registry::hasBackend(cv::CAP_V4L2), "there is no backend for V4L cameras");
  expect_round_trip(cv::CAP_OPENCV_MJPEG, cv::VideoWriter::fourcc('M', 'J', 'P', 'G'));
});

#ifdef SELFTEST_FFMPEG
const Check kClipByFfmpeg("opencv.ffmpeg",
                          [] { expect_round_trip(cv::CAP_FFMPEG, cv::VideoWriter::fourcc('F', 'M', 'P', '4')); });
#endif

}  // namespace
}  // namespace selftest
