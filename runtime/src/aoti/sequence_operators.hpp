// The operators of operators.toml that go through their input in order. All take any strides and return new tensors.
#pragma once

#include <cstdint>

struct AtenTensorOpaque;

extern "C" {

int32_t aoti_torch_cpu_log_sum_exp_rows(AtenTensorOpaque* input, AtenTensorOpaque** result);

int32_t aoti_torch_cpu_running_extreme_rows(AtenTensorOpaque* input, int32_t is_maximum, AtenTensorOpaque** result);

int32_t aoti_torch_cpu_argsort_lexically(AtenTensorOpaque* matrix, AtenTensorOpaque** result);

int32_t aoti_torch_cpu_random_words(AtenTensorOpaque* state, int64_t count, AtenTensorOpaque** result);

int32_t aoti_torch_cpu_greatest_common_divisor(AtenTensorOpaque* left, AtenTensorOpaque* right,
                                               AtenTensorOpaque** result);

int32_t aoti_torch_cpu_recurrent_layer(AtenTensorOpaque* inputs, AtenTensorOpaque* hidden, AtenTensorOpaque* cell,
                                       AtenTensorOpaque* weight, AtenTensorOpaque** bias, AtenTensorOpaque** projection,
                                       const char* kind, int32_t is_reversed, AtenTensorOpaque** outputs,
                                       AtenTensorOpaque** last_cell);

}  // extern "C"
