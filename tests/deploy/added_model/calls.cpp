// Calls a model from crosstorch_add_model, and prints one line for each promise of its header.
#include <ATen/ops/ones.h>
#include <ATen/ops/zeros.h>
#include <c10/core/InferenceMode.h>

#include <cstdio>
#include <thread>

#include "net.hpp"

namespace {

using crosstorch::models::net;

at::Tensor good_ids() { return at::zeros({50000}, at::kLong); }

std::vector<at::Tensor> plain_call() { return net({at::zeros({2, 3}), at::ones({2, 3}), good_ids()}); }

void print_refusal(const std::vector<at::Tensor>& inputs) {
  try {
    net(inputs);
    std::puts("accepted");
  } catch (const std::runtime_error& error) {
    std::printf("refused: %s\n", error.what());
  }
}

}  // namespace

int main() try {
  {
    // The state is made during the first call, and later calls write to it outside this mode.
    const c10::InferenceMode mode;
    plain_call();
  }
  for (const at::Tensor& output : plain_call()) output.fill_(-1);
  std::thread other(plain_call);
  plain_call();
  other.join();
  const std::vector<at::Tensor> outputs = plain_call();
  std::printf("calls %g, table %g, product %g\n", outputs[1].item<double>(), outputs[2].sum().item<double>(),
              outputs[3].sum().item<double>());

  const at::Tensor both = at::ones({2, 6});
  net({both.slice(1, 0, 3), both.slice(1, 3, 6), good_ids()});
  std::printf("view %g, whole %g\n", both.slice(1, 0, 3).sum().item<double>(), both.sum().item<double>());

  print_refusal({both.slice(1, 0, 3), both.slice(1, 2, 5), good_ids()});
  print_refusal({at::zeros({2, 4}), at::ones({2, 3}), good_ids()});
  print_refusal({at::Tensor(), at::ones({2, 3}), good_ids()});
  print_refusal({at::zeros({2, 3}), at::ones({2, 3}), good_ids().fill_(10)});
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
