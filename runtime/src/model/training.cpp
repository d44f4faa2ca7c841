#include "model/training.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <string>

#include "base/element_type.hpp"
#include "base/error.hpp"
#include "model/input_check.hpp"
#include "model/layer_observer.hpp"

namespace crosstorch::runtime {
namespace {

const compiled::Training& training_table() { return *compiled::kModel.training; }

// The inputs of the step's code. If its batch size is fixed, a short batch is filled up with its own examples.
class StepInputs {
 public:
  StepInputs(std::span<const ct_tensor> given, const TrainingState& state) : tensors_(given.begin(), given.end()) {
    const std::span<const compiled::Input> wanted = training_table().step.inputs.first(given.size());
    const compiled::Dimension batch = wanted[0].shape[0];
    for (std::size_t i = 0; i < given.size(); ++i) {
      std::vector<compiled::Dimension> shape(wanted[i].shape.begin(), wanted[i].shape.end());
      shape[0].min = training_table().smallest_batch;
      check_input({wanted[i].name, wanted[i].type, shape, false}, given[i]);
      require(given[i].shape[0] == given[0].shape[0], "the inputs have different numbers of examples",
              Cause::kBadArgument);
      if (given[i].shape[0] < batch.min) fill_up(tensors_[i], batch.min);
    }
    counters_[0] = given[0].shape[0];
    counters_[1] = static_cast<std::int64_t>(state.seed);
    counters_[2] = state.steps;
    tensors_.push_back({CT_INT64, 1, &kCounters, counters_});
  }

  std::span<const ct_tensor> tensors() const { return tensors_; }

 private:
  static constexpr std::int64_t kCounters = 3;

  void fill_up(ct_tensor& tensor, std::int64_t rows) {
    std::vector<std::int64_t>& shape = shapes_.emplace_back(tensor.shape, tensor.shape + tensor.rank);
    std::size_t row_bytes = find_element_type(tensor.type)->size;
    for (std::size_t dim = 1; dim < shape.size(); ++dim) row_bytes *= shape[dim];
    std::vector<std::byte>& copy = copies_.emplace_back(rows * row_bytes);
    const auto* source = static_cast<const std::byte*>(tensor.data);
    for (std::int64_t row = 0; row < rows; ++row) {
      std::copy_n(source + (row % shape[0] * row_bytes), row_bytes, copy.data() + (row * row_bytes));
    }
    shape[0] = rows;
    tensor = {tensor.type, tensor.rank, shape.data(), copy.data()};
  }

  std::vector<ct_tensor> tensors_;
  std::vector<std::vector<std::int64_t>> shapes_;
  std::vector<std::vector<std::byte>> copies_;
  std::int64_t counters_[kCounters];
};

// The values that the buffers had before a step, such as running statistics.
class BufferBackup {
 public:
  explicit BufferBackup(const Instance& instance) : instance_(instance) {
    for (const std::int32_t index : training_table().written) {
      copies_.emplace_back(instance.state(index), instance.state(index) + compiled::kModel.tensors[index].bytes);
    }
  }

  void restore() const {
    for (std::size_t i = 0; i < copies_.size(); ++i) {
      std::copy(copies_[i].begin(), copies_[i].end(), instance_.state(training_table().written[i]));
    }
  }

  void require_still_finite() const {
    for (std::size_t i = 0; i < copies_.size(); ++i) {
      const std::int32_t index = training_table().written[i];
      const compiled::StoredTensor& tensor = compiled::kModel.tensors[index];
      const auto* before = reinterpret_cast<const float*>(copies_[i].data());
      const auto* after = reinterpret_cast<const float*>(instance_.state(index));
      for (std::size_t at = 0; tensor.type == type_float32 && at < tensor.bytes / sizeof(float); ++at) {
        if (std::isfinite(after[at]) || !std::isfinite(before[at])) continue;
        throw Error(Cause::kModelFailed, std::string("the buffer ") + tensor.name + " has become NaN or infinite");
      }
    }
  }

 private:
  const Instance& instance_;
  std::vector<std::vector<std::byte>> copies_;
};

void update_parameters(Instance& instance, TrainingState& state, std::span<const Handle> gradients, double rate) {
  std::vector<compiled::TrainedArrays> arrays;
  for (std::size_t i = 0; i < gradients.size(); ++i) {
    const std::int32_t index = training_table().parameters[i];
    arrays.push_back({static_cast<std::int64_t>(compiled::kModel.tensors[index].bytes / sizeof(float)),
                      reinterpret_cast<float*>(instance.state(index)), static_cast<float*>(data_of(gradients[i].get())),
                      state.moments.empty() ? nullptr : state.moments[i].mean.data(),
                      state.moments.empty() ? nullptr : state.moments[i].square.data()});
  }
  require(training_table().update(arrays, rate, state.steps + 1), "a gradient or its update is NaN or infinite");
  ++state.steps;
}

void check_step_arguments(std::size_t input_count, double learning_rate) {
  require(learning_rate >= 0 && std::isfinite(learning_rate), "the learning rate must be a finite number of at least 0",
          Cause::kBadArgument);
  const std::span<const compiled::Input> inputs = training_table().step.inputs;
  check_input_count(inputs.first(inputs.size() - 1), input_count);
}

}  // namespace

void TrainingState::create_moments() {
  if (!training_table().has_moments || !moments.empty()) return;
  std::vector<Moments> created;
  for (const std::int32_t index : training_table().parameters) {
    const auto count = static_cast<std::size_t>(compiled::kModel.tensors[index].bytes / sizeof(float));
    created.push_back({std::vector<float>(count), std::vector<float>(count)});
  }
  moments = std::move(created);
}

std::vector<Handle> train_step(Instance& instance, TrainingState& state, std::span<const ct_tensor> inputs,
                               double learning_rate) {
  check_step_arguments(inputs.size(), learning_rate);
  const StepInputs arguments(inputs, state);
  state.create_moments();
  const BufferBackup backup(instance);
  try {
    return instance.run(training_table().step, arguments.tensors(), [&](std::span<const Handle> outputs) {
      const float loss = *static_cast<float*>(data_of(outputs[0].get()));
      require(std::isfinite(loss), std::isnan(loss) ? "the loss is NaN" : "the loss is infinite, which leads to NaN");
      backup.require_still_finite();
      start_layer("", training_table().optimizer);
      update_parameters(instance, state, outputs.subspan(1), learning_rate);
    });
  } catch (...) {
    backup.restore();
    throw;
  }
}

}  // namespace crosstorch::runtime
