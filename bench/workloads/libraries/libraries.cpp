// Uses the system's libraries beside torch. It prints one line for each, and fails if a result is wrong.
#include <fmt/format.h>
#include <google/protobuf/wrappers.pb.h>
#include <spdlog/sinks/ostream_sink.h>
#include <spdlog/spdlog.h>
#include <torch/torch.h>
#include <yaml-cpp/yaml.h>

#include <Eigen/Dense>
#include <array>
#include <boost/math/special_functions/binomial.hpp>
#include <complex>
#include <iostream>
#include <opencv2/dnn.hpp>
#include <sstream>

// The system's BLAS returns the result by value, and MKL through a first argument.
// NOLINTNEXTLINE(readability-identifier-naming): the BLAS has this name.
extern "C" __complex__ double zdotc_(const int* count, const void* x, const int* x_step, const void* y,
                                     const int* y_step);

namespace {

using Complex = std::complex<double>;

bool torch_dot() {
  std::array x = {Complex(1, 2), Complex(3, -1)};
  std::array y = {Complex(2, 1), Complex(1, 4)};
  auto tensor = [](auto& values) { return torch::from_blob(values.data(), {2}, torch::kComplexDouble); };
  return torch::vdot(tensor(x), tensor(y)).item<c10::complex<double>>() == c10::complex<double>(3, 10);
}

bool system_dot() {
  std::array x = {Complex(1, 2), Complex(3, -1)};
  std::array y = {Complex(2, 1), Complex(1, 4)};
  int count = 2;
  int step = 1;
  return Complex(zdotc_(&count, x.data(), &step, y.data(), &step)) == Complex(3, 10);
}

// The matrix is large enough for OpenCV to call LAPACK.
bool solvers_agree() {
  constexpr int kSize = 128;
  torch::manual_seed(1);
  torch::Tensor matrix = torch::rand({kSize, kSize}, torch::kDouble) + kSize * torch::eye(kSize, torch::kDouble);
  torch::Tensor wanted = torch::rand({kSize, 1}, torch::kDouble);
  torch::Tensor right = matrix.mm(wanted);
  cv::Mat by_opencv;
  cv::solve(cv::Mat(kSize, kSize, CV_64F, matrix.data_ptr()), cv::Mat(kSize, 1, CV_64F, right.data_ptr()), by_opencv);
  return torch::allclose(torch::linalg_solve(matrix, right), wanted) &&
         torch::allclose(torch::from_blob(by_opencv.data, {kSize, 1}, torch::kDouble), wanted);
}

bool eigen_agrees() {
  Eigen::Matrix2f matrix;
  matrix << 1, 2, 3, 4;
  Eigen::Matrix2f square = matrix * matrix;
  torch::Tensor tensor = torch::from_blob(matrix.data(), {2, 2});
  return torch::equal(tensor.mm(tensor), torch::from_blob(square.data(), {2, 2}));
}

// The network is parsed by protobuf.
bool dnn_agrees() {
  std::string text = R"(input: "x" input_shape { dim: 1 dim: 1 dim: 4 dim: 4 }
      layer { name: "y" type: "Pooling" bottom: "x" top: "y" pooling_param { pool: MAX kernel_size: 2 stride: 2 } })";
  cv::dnn::Net net = cv::dnn::readNetFromCaffe(text.data(), text.size());
  torch::Tensor input = torch::randn({1, 1, 4, 4});
  net.setInput(cv::Mat(std::vector{1, 1, 4, 4}, CV_32F, input.data_ptr()));
  cv::Mat output = net.forward();
  return torch::equal(torch::max_pool2d(input, 2), torch::from_blob(output.data, {1, 1, 2, 2}));
}

bool spdlog_formats() {
  std::ostringstream stream;
  spdlog::logger logger("log", std::make_shared<spdlog::sinks::ostream_sink_st>(stream));
  logger.set_pattern("%v");
  logger.info("{:.1f}", torch::ones(3).sum().item<float>());
  return stream.str() == "3.0\n";
}

bool protobuf_encodes() {
  google::protobuf::Int32Value message;
  message.set_value(torch::full({}, 5).item<int>());
  return message.SerializeAsString() == "\x08\x05";
}

}  // namespace

int main() try {
  const std::vector<std::pair<std::string, bool>> results = {
      {"torch.vdot", torch_dot()},
      {"blas.zdotc", system_dot()},
      {"lapack", solvers_agree()},
      {"boost", boost::math::binomial_coefficient<double>(5, 2) == 10},
      {"spdlog", spdlog_formats()},
      {"fmt", fmt::format("{:>4}", torch::ones(3).size(0)) == "   3"},
      {"protobuf", protobuf_encodes()},
      {"eigen", eigen_agrees()},
      {"yaml-cpp", YAML::Load("size: 7")["size"].as<int>() == 7},
      {"opencv.dnn", dnn_agrees()}};
  int failures = 0;
  for (const auto& [name, passed] : results) {
    std::cout << (passed ? "pass " : "FAIL ") << name << '\n';
    failures += passed ? 0 : 1;
  }
  return failures == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
