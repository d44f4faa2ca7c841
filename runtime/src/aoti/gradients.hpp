// The operators of operators.toml that only a training step calls. `counters` is int64 {examples, seed, steps}.
#pragma once

#include <cstdint>

struct AtenTensorOpaque;

extern "C" {

int32_t aoti_torch_cpu_filter_gradient(AtenTensorOpaque* gradient, AtenTensorOpaque* input, const int64_t* kernel,
                                       int64_t kernel_count, const int64_t* stride, int64_t stride_count,
                                       const int64_t* padding, int64_t padding_count, const int64_t* dilation,
                                       int64_t dilation_count, int64_t groups, AtenTensorOpaque** result);

int32_t aoti_torch_cpu_batch_statistics(AtenTensorOpaque* input, AtenTensorOpaque* counters, int64_t padded_size,
                                        AtenTensorOpaque** result);

int32_t aoti_torch_cpu_normalize_channels(AtenTensorOpaque* input, AtenTensorOpaque* statistics,
                                          AtenTensorOpaque* weight, AtenTensorOpaque* bias, double epsilon,
                                          double lowest, double highest, AtenTensorOpaque** result);

int32_t aoti_torch_cpu_normalization_sums(AtenTensorOpaque* input, AtenTensorOpaque* statistics,
                                          AtenTensorOpaque* weight, AtenTensorOpaque* bias, double epsilon,
                                          double lowest, double highest, AtenTensorOpaque* gradient,
                                          AtenTensorOpaque** result);

int32_t aoti_torch_cpu_normalization_gradient(AtenTensorOpaque* input, AtenTensorOpaque* statistics,
                                              AtenTensorOpaque* weight, AtenTensorOpaque* bias, double epsilon,
                                              double lowest, double highest, AtenTensorOpaque* gradient,
                                              AtenTensorOpaque** sums, AtenTensorOpaque* counters, int64_t padded_size,
                                              AtenTensorOpaque** result);

int32_t aoti_torch_cpu_indexed_sums(AtenTensorOpaque* values, AtenTensorOpaque* index, int64_t size,
                                    AtenTensorOpaque** result);

int32_t aoti_torch_cpu_step_noise(AtenTensorOpaque* counters, int64_t draw, int64_t count, AtenTensorOpaque** result);

}  // extern "C"
