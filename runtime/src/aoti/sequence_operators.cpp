#include "aoti/sequence_operators.hpp"

#include "aoti/results.hpp"
#include "base/error.hpp"
#include "kernels/divisors.hpp"
#include "kernels/random_words.hpp"
#include "kernels/recurrent.hpp"
#include "kernels/scan.hpp"
#include "kernels/sorting.hpp"

namespace crosstorch::runtime {

extern "C" {

int32_t aoti_torch_cpu_log_sum_exp_rows(Tensor* input, Tensor** result) {
  return give_new(result, [&] { return log_sum_exp_rows(current_pool(), *input); });
}

int32_t aoti_torch_cpu_running_extreme_rows(Tensor* input, int32_t is_maximum, Tensor** result) {
  return give_new(result, [&] { return running_extreme_rows(current_pool(), *input, is_maximum != 0); });
}

int32_t aoti_torch_cpu_argsort_lexically(Tensor* matrix, Tensor** result) {
  return give_new(result, [&] { return argsort_lexically(current_pool(), *matrix); });
}

int32_t aoti_torch_cpu_random_words(Tensor* state, int64_t count, Tensor** result) {
  return give_new(result, [&] { return random_words(current_pool(), *state, count); });
}

int32_t aoti_torch_cpu_greatest_common_divisor(Tensor* left, Tensor* right, Tensor** result) {
  return give_new(result, [&] { return greatest_common_divisor(current_pool(), *left, *right); });
}

int32_t aoti_torch_cpu_recurrent_layer(Tensor* inputs, Tensor* hidden, Tensor* cell, Tensor* weight, Tensor** bias,
                                       Tensor** projection, const char* kind, int32_t is_reversed, Tensor** outputs,
                                       Tensor** last_cell) {
  return give_all(std::array{outputs, last_cell}, [&] {
    require(current_context() != nullptr, "an operator was called outside Executor::run", Cause::kBadArgument);
    const RecurrentLayer layer{kind, *weight, bias == nullptr ? nullptr : *bias,
                               projection == nullptr ? nullptr : *projection, is_reversed != 0};
    return run_recurrent(*current_context(), layer, *inputs, *hidden, *cell);
  });
}

}  // extern "C"
}  // namespace crosstorch::runtime
