// The state and the threads with which a model runs. One thread at a time may use them.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "crosstorch/model.h"
#include "model/model.hpp"

namespace crosstorch::runtime {

class Instance {
 public:
  Instance(std::shared_ptr<const Model> model, std::unique_ptr<Executor> executor);

  // The outputs are contiguous, and share no memory with the inputs, the state or the weights. They must be destroyed
  // before the instance. `then` may use the instance's threads.
  std::vector<Handle> run(const compiled::Entry& entry, std::span<const ct_tensor> inputs,
                          const std::function<void(std::span<const Handle> outputs)>& then = nullptr);
  void reset();

  // `index` is the position of a state tensor in kModel.tensors.
  std::byte* state(std::size_t index) const { return static_cast<std::byte*>(data_of(state_[index].get())); }

 private:
  std::vector<Handle> arguments(const compiled::Variant& variant, std::span<const ct_tensor> inputs) const;
  void copy_stored_state();

  // The members are destroyed from the last to the first, which is the order that backend.hpp requires.
  std::shared_ptr<const Model> model_;
  std::unique_ptr<Executor> executor_;
  std::vector<Handle> state_;  // One for each of kModel.tensors, and null for a weight.
};

}  // namespace crosstorch::runtime
