// The objects behind ct_model and ct_instance for a compiled model.
#pragma once

#include <atomic>
#include <cstring>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "model/instance.hpp"
#include "model/interface.hpp"
#include "model/layer_observer.hpp"
#include "model/training.hpp"

namespace crosstorch::runtime {

// A model with the descriptions of its entry points, which are in the order of kModel.entries.
class DescribedModel : public Model {
 public:
  template <typename Weights>
  explicit DescribedModel(const Weights& weights) : Model(weights) {
    for (const compiled::Entry& entry : compiled::kModel.entries) describe(entry);
    for (std::size_t i = 1; i < entries_.size(); ++i) entries_[i - 1].next = &entries_[i];
    if (compiled::kModel.training != nullptr) describe(*compiled::kModel.training);
  }

  const ct_entry* find(const char* name) const {
    std::string names;
    for (const ct_entry& entry : entries_) {
      if (name == nullptr || std::strcmp(name, entry.name) == 0) return &entry;
      names += std::string(names.empty() ? "" : ", ") + entry.name;
    }
    throw Error(Cause::kBadArgument, std::string("the model has no entry point '") + name + "'; it has " + names);
  }

  const compiled::Entry& code_of(const ct_entry* entry) const {
    for (std::size_t i = 0; i < entries_.size(); ++i) {
      if (entry == &entries_[i]) return compiled::kModel.entries[i];
    }
    throw Error(Cause::kBadArgument, "the entry point does not come from this instance's model");
  }

  const ct_training& training() const { return training_; }

 private:
  std::vector<ct_input>& describe(std::span<const compiled::Input> described) {
    std::vector<ct_input>& inputs = inputs_.emplace_back();
    for (const compiled::Input& input : described) {
      std::vector<ct_dimension>& shape = shapes_.emplace_back();
      for (const compiled::Dimension& dimension : input.shape) shape.push_back({dimension.min, dimension.max});
      inputs.push_back({input.name, input.type, input.is_written ? 1 : 0, shape.size(), shape.data()});
    }
    return inputs;
  }

  void describe(const compiled::Training& training) {
    const std::vector<ct_input>& inputs = describe(training.step.inputs.first(training.step.inputs.size() - 1));
    for (std::vector<ct_dimension>& shape : std::span(shapes_).last(inputs.size()))
      shape[0].min = training.smallest_batch;
    training_ = {training.loss,        training.optimizer, training.batch_size,
                 training.class_count, inputs.size(),      inputs.data()};
  }

  void describe(const compiled::Entry& entry) {
    const std::vector<ct_input>& inputs = describe(entry.inputs);
    entries_.push_back(
        {entry.name, inputs.size(), inputs.data(), entry.output_types.size(), entry.output_types.data(), nullptr});
  }

  std::vector<std::vector<ct_dimension>> shapes_;
  std::vector<std::vector<ct_input>> inputs_;
  std::vector<ct_entry> entries_;
  ct_training training_{};
};

struct ModelHandle : ct_model {
  template <typename Weights>
  explicit ModelHandle(const Weights& weights) : model(std::make_shared<DescribedModel>(weights)) {}

  std::shared_ptr<const DescribedModel> model;
};

struct InstanceHandle : ct_instance {
  InstanceHandle(const std::shared_ptr<const DescribedModel>& described, int threads)
      : model(*described), instance(described, Executor::create(threads)) {}

  // It changes nothing if it throws.
  void set_outputs(std::vector<Handle> owners) {
    outputs.reserve(owners.size());
    outputs.clear();
    for (const Handle& owner : owners) {
      const TensorLayout layout = layout_of(owner.get());
      outputs.push_back({layout.type, layout.sizes.size(), layout.sizes.data(), data_of(owner.get())});
    }
    output_owners = std::move(owners);
    outputs_are_gradients = false;
  }

  const DescribedModel& model;
  Instance instance;
  std::vector<Handle> output_owners;
  std::vector<ct_tensor> outputs;
  bool outputs_are_gradients = false;
  LayerObserver observer;
  TrainingState training;
  std::string checkpoint_note;
  std::atomic<bool> is_in_use = false;
};

// Makes a second thread's call an error, where it would otherwise corrupt memory.
class ExclusiveUse {
 public:
  explicit ExclusiveUse(InstanceHandle& handle) : is_in_use_(handle.is_in_use) {
    require(!is_in_use_.exchange(true),
            "another thread is using this instance\n  help: create an instance for each thread", Cause::kBadArgument);
  }
  ExclusiveUse(const ExclusiveUse&) = delete;
  ExclusiveUse& operator=(const ExclusiveUse&) = delete;
  ~ExclusiveUse() { is_in_use_ = false; }

 private:
  std::atomic<bool>& is_in_use_;
};

}  // namespace crosstorch::runtime
