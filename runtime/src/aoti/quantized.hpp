// The operators of operators.toml that have integer weights.
#pragma once

#include <cstdint>

struct AtenTensorOpaque;

extern "C" {

int32_t aoti_torch_cpu_quantized_linear(AtenTensorOpaque* input, AtenTensorOpaque* weight, AtenTensorOpaque* scales,
                                        AtenTensorOpaque** bias, int64_t outputs, int32_t is_precise, double input_low,
                                        double input_high, double lowest, double highest, const char* activation,
                                        AtenTensorOpaque** result);

int32_t aoti_torch_cpu_quantized_convolution(AtenTensorOpaque* input, AtenTensorOpaque* weight,
                                             AtenTensorOpaque* scales, AtenTensorOpaque** bias, int64_t outputs,
                                             const int64_t* window, int64_t window_count, int64_t groups,
                                             int32_t is_precise, double input_low, double input_high, double lowest,
                                             double highest, const char* activation, AtenTensorOpaque** result);

int32_t aoti_torch_cpu_quantized_embedding(AtenTensorOpaque* indices, AtenTensorOpaque* weight,
                                           AtenTensorOpaque* scales, int64_t rows, int64_t columns,
                                           AtenTensorOpaque** result);

}  // extern "C"
