// Times inference and a training step. The arguments are the input's sizes. Each result is a line that starts with
// TIMING; the build folder's file `model` is the TorchScript model, or empty for a small conv net.
#include <ATen/Parallel.h>
#include <sys/resource.h>
#include <torch/script.h>

#include <chrono>
#include <iostream>
#include <sstream>
#include <string>
#include <vector>

asm(".pushsection .rodata\n.hidden model_start, model_end\n.globl model_start, model_end\n"
    "model_start: .incbin \"model\"\nmodel_end:\n.popsection");
extern "C" const char model_start[], model_end[];  // NOLINT

namespace {

torch::jit::Module conv_net(std::int64_t channels) {
  torch::jit::Module net("ConvNet");
  net.register_parameter("first", (torch::randn({32, channels, 3, 3}) / 8).requires_grad_(), false);
  net.register_parameter("second", (torch::randn({64, 32, 3, 3}) / 16).requires_grad_(), false);
  net.register_parameter("last", (torch::randn({64, 10}) / 8).requires_grad_(), false);
  net.define(R"(
def forward(self, x):
    x = torch.max_pool2d(torch.conv2d(x, self.first).relu(), [2, 2])
    return torch.conv2d(x, self.second).relu().mean([2, 3]).mm(self.last)
)");
  return net;
}

// The first runs are not counted: TorchScript profiles and optimises in them.
template <typename Work>
void time_runs(const char* name, Work work) {
  using Clock = std::chrono::steady_clock;
  for (int i = 0; i < 2; ++i) work();
  std::ostringstream line;
  const auto started = Clock::now();
  for (int runs = 0; runs < 5 || (runs < 1000 && Clock::now() - started < std::chrono::seconds(2)); ++runs) {
    const auto before = Clock::now();
    work();
    line << ' ' << std::chrono::duration<double, std::milli>(Clock::now() - before).count();
  }
  std::cout << "TIMING " << name << line.str() << '\n' << std::flush;
}

void time_training(torch::jit::Module& model, const at::Tensor& input) {
  std::vector<at::Tensor> parameters;
  for (const at::Tensor& each : model.parameters()) {
    if (each.requires_grad()) parameters.push_back(each);
  }
  const c10::IValue output = model.forward({input});
  if (!output.isTensor() || !output.toTensor().requires_grad()) return;
  if (model.hasattr("training")) model.train();
  time_runs("training", [&] {
    model.forward({input}).toTensor().square().mean().backward();
    const at::NoGradGuard no_grad;
    for (at::Tensor& each : parameters) {
      if (!each.grad().defined()) continue;
      each.sub_(each.grad(), 1e-6);
      each.grad().zero_();
    }
  });
}

}  // namespace

int main(int argc, char** argv) try {
  std::vector<std::int64_t> sizes;
  for (int i = 1; i < argc; ++i) sizes.push_back(std::stoll(argv[i]));
  torch::manual_seed(1);
  const at::Tensor input = torch::rand(sizes);
  torch::jit::Module model = [&] {
    std::istringstream bytes(std::string(&model_start[0], &model_end[0]));
    return bytes.peek() == EOF ? conv_net(sizes.at(1)) : torch::jit::load(bytes, at::kCPU);
  }();
  if (model.hasattr("training")) model.eval();
  time_runs("inference", [&] {
    const at::NoGradGuard no_grad;
    model.forward({input});
  });
  time_training(model, input);
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  std::cout << "TIMING threads " << at::get_num_threads() << "\nTIMING peak " << usage.ru_maxrss / 1024 << '\n';
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 1;
}
