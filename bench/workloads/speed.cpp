// usage: speed MODEL BATCH inference|training
// Prints the median time in milliseconds, the length of the model's first output, and the CPU kernels in use.
#include <ATen/Version.h>
#include <torch/script.h>

#include <algorithm>
#include <chrono>
#include <iostream>
#include <string>
#include <vector>

namespace {

// The first runs are not counted: TorchScript profiles and optimises in them.
template <typename Work>
double median_ms(Work work) {
  using Clock = std::chrono::steady_clock;
  for (int i = 0; i < 3; ++i) work();
  std::vector<double> times;
  for (const auto started = Clock::now(); times.size() < 3 || Clock::now() - started < std::chrono::seconds(1);) {
    const auto before = Clock::now();
    work();
    times.push_back(std::chrono::duration<double, std::milli>(Clock::now() - before).count());
  }
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

void training_step(torch::jit::Module& model, const at::Tensor& input) {
  at::cross_entropy_loss(model.forward({input}).toTensor(), at::arange(input.size(0))).backward();
  const at::NoGradGuard no_grad;
  for (const at::Tensor& each : model.parameters()) {
    each.sub_(each.grad(), 1e-6);
    each.mutable_grad().reset();
  }
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 4) return 2;
  torch::jit::Module model = torch::jit::load(argv[1]);
  torch::manual_seed(1);
  const at::Tensor input = at::rand({std::stoll(argv[2]), 3, 224, 224});
  const auto infer = [&] {
    const at::NoGradGuard no_grad;
    return model.forward({input}).toTensor();
  };
  const double length = infer().norm().item().toDouble();
  const bool trains = std::string(argv[3]) == "training";
  model.train(trains);
  const double time = trains ? median_ms([&] { training_step(model, input); }) : median_ms(infer);
  std::cout << time << '\t' << length << '\t' << at::get_cpu_capability() << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
