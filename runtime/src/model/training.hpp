// One step of training, for a model whose kModel.training is set.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "model/instance.hpp"

namespace crosstorch::runtime {

struct TrainingState {
  struct Moments {
    std::vector<float> mean;
    std::vector<float> square;
  };

  // Gives each parameter moments of zero, if the optimiser has any and they do not exist yet.
  void create_moments();

  std::uint64_t seed = 0;
  std::int64_t steps = 0;
  std::vector<Moments> moments{};  // An instance that only infers has none.
};

// Returns the loss and the gradients. If it throws, neither the instance nor the state has changed.
std::vector<Handle> train_step(Instance& instance, TrainingState& state, std::span<const ct_tensor> inputs,
                               double learning_rate);

}  // namespace crosstorch::runtime
