#include "kernels/recurrent.hpp"

#include <algorithm>
#include <functional>

#include "base/error.hpp"
#include "kernels/linear.hpp"
#include "tensor/copy.hpp"

namespace crosstorch::runtime {
namespace {

// One step for one sequence of the batch. The gates lie one after another, in torch's order.
struct RecurrentStep {
  void add_inputs(int64_t gate_count) const {
    std::transform(gates, gates + gate_count * features, inputs, gates, std::plus<>());
  }

  int64_t features;
  const float* inputs;
  float* gates;  // At first the product of the hidden state and the weight.
  const float* hidden;
  float* cell;
  float* output;
};

class RecurrentCells {
 public:
  void lstm(const RecurrentStep& step) const {
    const int64_t size = step.features;
    float* gates = step.gates;
    step.add_inputs(4);
    sigmoid_.apply_function(gates, 2 * size);
    tanh_.apply_function(gates + 2 * size, size);
    sigmoid_.apply_function(gates + 3 * size, size);
    for (int64_t n = 0; n < size; ++n) {
      step.output[n] = step.cell[n] = gates[size + n] * step.cell[n] + gates[n] * gates[2 * size + n];
    }
    tanh_.apply_function(step.output, size);
    for (int64_t n = 0; n < size; ++n) step.output[n] *= gates[3 * size + n];
  }

  void gru(const RecurrentStep& step) const {
    const int64_t size = step.features;
    float* gates = step.gates;
    step.add_inputs(2);
    sigmoid_.apply_function(gates, 2 * size);
    for (int64_t n = 0; n < size; ++n) step.output[n] = step.inputs[2 * size + n] + gates[n] * gates[2 * size + n];
    tanh_.apply_function(step.output, size);
    for (int64_t n = 0; n < size; ++n) step.output[n] += (step.hidden[n] - step.output[n]) * gates[size + n];
  }

  void tanh(const RecurrentStep& step) const {
    std::transform(step.gates, step.gates + step.features, step.inputs, step.output, std::plus<>());
    tanh_.apply_function(step.output, step.features);
  }

  void relu(const RecurrentStep& step) const {
    std::transform(step.gates, step.gates + step.features, step.inputs, step.output, std::plus<>());
    relu_.apply_clamp(step.output, step.features);
  }

 private:
  Activation sigmoid_{kNoClamp, "sigmoid"};
  Activation tanh_{kNoClamp, "tanh"};
  Activation relu_{{0, kInfinity}, ""};
};

struct RecurrentKind {
  std::string_view name;
  int64_t gates;
  void (RecurrentCells::*advance)(const RecurrentStep&) const;
};

RecurrentKind recurrent_kind(std::string_view name) {
  constexpr std::array<RecurrentKind, 4> kKinds = {{{"tanh", 1, &RecurrentCells::tanh},
                                                    {"relu", 1, &RecurrentCells::relu},
                                                    {"gru", 3, &RecurrentCells::gru},
                                                    {"lstm", 4, &RecurrentCells::lstm}}};
  const auto position = std::ranges::find(kKinds, name, &RecurrentKind::name) - kKinds.begin();
  require(position < std::ssize(kKinds), "the kind of recurrent layer is not supported", Cause::kUnsupported);
  return kKinds[position];
}

}  // namespace

std::array<Tensor, 2> run_recurrent(Context& context, const RecurrentLayer& layer, const Tensor& inputs,
                                    const Tensor& first_hidden, const Tensor& first_cell) {
  const RecurrentKind kind = recurrent_kind(layer.kind);
  require(inputs.sizes.size() == 3 && first_hidden.sizes.size() == 2, "a tensor has the wrong number of dimensions");
  const int64_t steps = inputs.sizes[0];
  const int64_t batch = inputs.sizes[1];
  const int64_t features = inputs.sizes[2] / kind.gates;
  const int64_t width = layer.projection == nullptr ? features : first_hidden.sizes[1];
  require(first_hidden.sizes == Shape{batch, width} && first_cell.sizes == Shape{batch, features} &&
              layer.weight.sizes == Shape{inputs.sizes[2], width},
          "the state of a recurrent layer does not fit its input");
  const RecurrentCells cells;
  const Tensor terms = contiguous(context.pool(), inputs);
  const Tensor outputs = empty(context.pool(), {steps, batch, width});
  const Tensor cell = contiguous_copy(context.pool(), first_cell);
  Tensor hidden = contiguous(context.pool(), first_hidden);
  for (int64_t index = 0; index < steps; ++index) {
    const int64_t time = layer.is_reversed ? steps - 1 - index : index;
    const Tensor gates = linear(context, hidden, layer.weight, layer.bias, {});
    const Tensor next = empty(context.pool(), {batch, features});
    for (int64_t row = 0; row < batch; ++row) {
      (cells.*kind.advance)({features, terms.floats() + (time * batch + row) * inputs.sizes[2],
                             gates.floats() + row * inputs.sizes[2], hidden.floats() + row * width,
                             cell.floats() + row * features, next.floats() + row * features});
    }
    hidden = layer.projection == nullptr ? next : linear(context, next, *layer.projection, nullptr, {});
    require(hidden.sizes[1] == width, "the projection of an LSTM does not fit its state");
    std::copy_n(hidden.floats(), batch * width, outputs.floats() + time * batch * width);
  }
  return {outputs, cell};
}

}  // namespace crosstorch::runtime
