// torch.optim's SGD, Adam and AdamW with their default settings. They are compiled with the generated kernels, which
// gives them the same vector instructions and threads.
#pragma once

#include <omp.h>

#include <atomic>
#include <cmath>

#include "model/compiled.hpp"

namespace crosstorch::generated {

using compiled::TrainedArrays;

// Gives each thread one range of each parameter.
template <typename Work>
void for_each_range(std::span<const TrainedArrays> parameters, const Work& work) {
#pragma omp parallel
  {
    const std::int64_t thread = omp_get_thread_num();
    const std::int64_t threads = omp_get_num_threads();
    for (const TrainedArrays& each : parameters) {
      work(each, each.count * thread / threads, each.count * (thread + 1) / threads);
    }
  }
}

// The sum bounds every value that one of the optimisers computes.
inline bool stays_finite(std::span<const TrainedArrays> parameters, float rate) {
  constexpr float kLargest = 1e38F;
  constexpr float kLargestAdamStep = 100;
  std::atomic<bool> is_finite = true;
  for_each_range(parameters, [&is_finite, rate](TrainedArrays each, std::int64_t first, std::int64_t end) {
    int too_large = 0;
    for (std::int64_t i = first; i < end; ++i) {
      const float value = std::fabs(each.values[i]);
      const float gradient = std::fabs(each.gradient[i]);
      too_large |= value + (gradient * gradient) + (rate * (value + gradient + kLargestAdamStep)) < kLargest ? 0 : 1;
    }
    if (too_large != 0) is_finite = false;
  });
  return is_finite;
}

inline bool sgd(std::span<const TrainedArrays> parameters, double learning_rate, std::int64_t /*step*/) {
  const auto rate = static_cast<float>(learning_rate);
  if (!stays_finite(parameters, rate)) return false;
  for_each_range(parameters, [rate](TrainedArrays each, std::int64_t first, std::int64_t end) {
    const float factor = rate;
    for (std::int64_t i = first; i < end; ++i) each.values[i] -= factor * each.gradient[i];
  });
  return true;
}

inline bool adam_with_decay(std::span<const TrainedArrays> parameters, double rate, std::int64_t step, double decay) {
  constexpr double kBeta1 = 0.9;
  constexpr double kBeta2 = 0.999;
  constexpr float kEpsilon = 1e-8F;
  if (!stays_finite(parameters, static_cast<float>(rate))) return false;
  const double first_correction = 1 - std::pow(kBeta1, static_cast<double>(step));
  const double second_correction = 1 - std::pow(kBeta2, static_cast<double>(step));
  for_each_range(parameters, [=](TrainedArrays each, std::int64_t first, std::int64_t end) {
    const auto kept = static_cast<float>(1 - (rate * decay));
    const auto step_size = static_cast<float>(rate / first_correction);
    const auto root_scale = static_cast<float>(1 / std::sqrt(second_correction));
    for (std::int64_t i = first; i < end; ++i) {
      const float gradient = each.gradient[i];
      const float mean = each.mean[i] + (static_cast<float>(1 - kBeta1) * (gradient - each.mean[i]));
      const float square =
          (static_cast<float>(kBeta2) * each.square[i]) + (static_cast<float>(1 - kBeta2) * gradient * gradient);
      each.mean[i] = mean;
      each.square[i] = square;
      each.values[i] = (each.values[i] * kept) - (step_size * mean / ((std::sqrt(square) * root_scale) + kEpsilon));
    }
  });
  return true;
}

inline bool adam(std::span<const TrainedArrays> parameters, double learning_rate, std::int64_t step) {
  return adam_with_decay(parameters, learning_rate, step, 0);
}

inline bool adamw(std::span<const TrainedArrays> parameters, double learning_rate, std::int64_t step) {
  return adam_with_decay(parameters, learning_rate, step, 0.01);
}

}  // namespace crosstorch::generated
