// One direction of one layer of an RNN, a GRU or an LSTM, for float32.
#pragma once

#include <array>
#include <string_view>

#include "parallel/context.hpp"
#include "tensor/tensor.hpp"

namespace crosstorch::runtime {

struct RecurrentLayer {
  std::string_view kind;  // "tanh", "relu", "gru" or "lstm".
  const Tensor& weight;   // It multiplies the hidden state.
  const Tensor* bias;
  const Tensor* projection;
  bool is_reversed;
};

// `inputs` is [steps, batch, gates * features], and has already been multiplied by its weight. Gives the hidden state
// of each step, and the last cell state, which only an LSTM changes. Both are contiguous.
std::array<Tensor, 2> run_recurrent(Context& context, const RecurrentLayer& layer, const Tensor& inputs,
                                    const Tensor& first_hidden, const Tensor& first_cell);

}  // namespace crosstorch::runtime
