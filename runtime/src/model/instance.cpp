#include "model/instance.hpp"

#include <algorithm>
#include <cstring>

#include "model/input_check.hpp"

namespace crosstorch::runtime {
namespace {

using compiled::kModel;
using compiled::StoredTensor;

Handle borrow(const ct_tensor& input) {
  std::vector<std::int64_t> strides(input.rank, 1);
  for (std::size_t i = input.rank; i > 1; --i)
    strides[i - 2] = strides[i - 1] * std::max<std::int64_t>(input.shape[i - 1], 1);
  return input_tensor(input.data, {input.type, {input.shape, input.rank}, strides});
}

// Owns the handles that the generated function gives, also those that it gave before it failed.
class RawOutputs {
 public:
  explicit RawOutputs(std::size_t count) : handles_(count) {}
  RawOutputs(const RawOutputs&) = delete;
  RawOutputs& operator=(const RawOutputs&) = delete;
  ~RawOutputs() {
    for (AtenTensorOpaque* handle : handles_) Handle{handle}.reset();
  }

  AtenTensorOpaque** data() { return handles_.data(); }

  std::vector<Handle> contiguous() const {
    std::vector<Handle> outputs;
    outputs.reserve(handles_.size());
    for (AtenTensorOpaque* handle : handles_) outputs.push_back(contiguous_output(handle));
    return outputs;
  }

 private:
  std::vector<AtenTensorOpaque*> handles_;
};

}  // namespace

Instance::Instance(std::shared_ptr<const Model> model, std::unique_ptr<Executor> executor)
    : model_(std::move(model)), executor_(std::move(executor)) {
  state_.reserve(kModel.tensors.size());
  executor_->run([this] {
    for (const StoredTensor& tensor : kModel.tensors) {
      state_.push_back(tensor.is_state ? state_tensor({tensor.type, tensor.sizes, tensor.strides}) : nullptr);
    }
  });
  copy_stored_state();
}

void Instance::copy_stored_state() {
  for (std::size_t i = 0; i < state_.size(); ++i) {
    const StoredTensor& tensor = kModel.tensors[i];
    if (!tensor.is_state || tensor.bytes == 0 || tensor.offset == StoredTensor::kAllZero) continue;
    std::memcpy(data_of(state_[i].get()), model_->stored_value(tensor), tensor.bytes);
  }
}

void Instance::reset() {
  for (std::size_t i = 0; i < state_.size(); ++i) {
    const StoredTensor& tensor = kModel.tensors[i];
    if (tensor.is_state && tensor.bytes != 0) std::memset(data_of(state_[i].get()), 0, tensor.bytes);
  }
  copy_stored_state();
}

std::vector<Handle> Instance::arguments(const compiled::Variant& variant, std::span<const ct_tensor> inputs) const {
  std::vector<Handle> handles;
  handles.reserve(variant.tensors.size() + inputs.size());
  for (const std::int32_t index : variant.tensors) {
    handles.push_back(share(kModel.tensors[index].is_state ? state_[index].get() : model_->weight(index)));
  }
  for (const ct_tensor& input : inputs) handles.push_back(borrow(input));
  return handles;
}

std::vector<Handle> Instance::run(const compiled::Entry& entry, std::span<const ct_tensor> inputs,
                                  const std::function<void(std::span<const Handle> outputs)>& then) {
  const compiled::Variant& variant = check_inputs(entry, inputs);
  std::vector<Handle> outputs;
  executor_->run([&] {
    RawOutputs results(entry.output_types.size());
    std::vector<Handle> owned = arguments(variant, inputs);
    std::vector<AtenTensorOpaque*> handles(owned.size());
    for (std::size_t i = 0; i < owned.size(); ++i) handles[i] = owned[i].release();
    variant.run(handles.data(), results.data());
    outputs = results.contiguous();
    if (then) then(outputs);
  });
  return outputs;
}

}  // namespace crosstorch::runtime
