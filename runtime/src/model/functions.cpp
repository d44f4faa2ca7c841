// The functions of model.h for a compiled model.
#include <algorithm>
#include <atomic>
#include <cstring>
#include <string>
#include <vector>

#include "model/instance.hpp"
#include "model/status.hpp"
#include "platform/cpu_features.hpp"

namespace crosstorch::runtime {
namespace {

// A model with the descriptions of its entry points, which are in the order of kModel.entries.
class DescribedModel : public Model {
 public:
  template <typename Weights>
  explicit DescribedModel(const Weights& weights) : Model(weights) {
    for (const compiled::Entry& entry : compiled::kModel.entries) describe(entry);
    for (std::size_t i = 1; i < entries_.size(); ++i) entries_[i - 1].next = &entries_[i];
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

 private:
  void describe(const compiled::Entry& entry) {
    std::vector<ct_input>& inputs = inputs_.emplace_back();
    for (const compiled::Input& input : entry.inputs) {
      std::vector<ct_dimension>& shape = shapes_.emplace_back();
      for (const compiled::Dimension& dimension : input.shape) shape.push_back({dimension.min, dimension.max});
      inputs.push_back({input.name, input.type, input.is_written ? 1 : 0, shape.size(), shape.data()});
    }
    entries_.push_back(
        {entry.name, inputs.size(), inputs.data(), entry.output_types.size(), entry.output_types.data(), nullptr});
  }

  std::vector<std::vector<ct_dimension>> shapes_;
  std::vector<std::vector<ct_input>> inputs_;
  std::vector<ct_entry> entries_;
};

struct ModelHandle : ct_model {
  template <typename Weights>
  explicit ModelHandle(const Weights& weights) : model(std::make_shared<DescribedModel>(weights)) {}

  std::shared_ptr<const DescribedModel> model;
};

struct InstanceHandle : ct_instance {
  InstanceHandle(const std::shared_ptr<const DescribedModel>& described, int threads)
      : model(*described), instance(described, Executor::create(threads)) {}

  const DescribedModel& model;
  Instance instance;
  std::vector<Handle> output_owners;
  std::vector<ct_tensor> outputs;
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

int threads_of(const ct_options* options) {
  constexpr int kMostThreads = 1024;
  constexpr std::size_t kLargestOptions = 1024;
  if (options == nullptr) return 0;
  require(options->size >= sizeof *options && options->size <= kLargestOptions,
          "the field 'size' of the options must be sizeof(ct_options)", Cause::kBadArgument);
  const auto* bytes = reinterpret_cast<const char*>(options);
  require(std::all_of(bytes + sizeof *options, bytes + options->size, [](char byte) { return byte == 0; }),
          "an option is set that is newer than this library", Cause::kUnsupported);
  if (options->threads < 0 || options->threads > kMostThreads) {
    throw Error(Cause::kBadArgument, "the number of threads must be 0 to " + std::to_string(kMostThreads) +
                                         ", and is " + std::to_string(options->threads));
  }
  return options->threads;
}

ct_status open_file(const char* path, ct_model** model, Message& message) {
  return guarded(message, [&] { *model = new ModelHandle(std::string(path)); });
}

ct_status open_memory(const void* weights, std::size_t size, ct_model** model, Message& message) {
  return guarded(message, [&] { *model = new ModelHandle(std::span(static_cast<const std::byte*>(weights), size)); });
}

ct_status find_entry(const ct_model* model, const char* name, const ct_entry** entry, Message& message) {
  return guarded(message, [&] { *entry = static_cast<const ModelHandle*>(model)->model->find(name); });
}

void free_model(ct_model* model) { delete static_cast<ModelHandle*>(model); }

ct_status create_instance(const ct_model* model, const ct_options* options, ct_instance** instance, Message& message) {
  return guarded(message, [&] {
    *instance = new InstanceHandle(static_cast<const ModelHandle*>(model)->model, threads_of(options));
  });
}

ct_status run_entry(ct_instance* instance, const ct_entry* entry, const ct_tensor* inputs, std::size_t input_count,
                    ct_tensor* outputs, std::size_t output_count, Message& message) {
  return guarded(message, [&] {
    auto& handle = static_cast<InstanceHandle&>(*instance);
    const ExclusiveUse use(handle);
    const compiled::Entry& code = handle.model.code_of(entry);
    if (outputs != nullptr && output_count != entry->output_count) {
      throw Error(Cause::kBadArgument, "the number of outputs is " + std::to_string(output_count) +
                                           ", but the model gives " + std::to_string(entry->output_count));
    }
    std::vector<ct_tensor> results(entry->output_count);
    // The last outputs are released only after the call, because they may be its inputs.
    handle.output_owners = handle.instance.run(code, {inputs, input_count});
    for (std::size_t i = 0; i < results.size(); ++i) {
      const TensorLayout layout = layout_of(handle.output_owners[i].get());
      results[i] = {layout.type, layout.sizes.size(), layout.sizes.data(), data_of(handle.output_owners[i].get())};
    }
    if (outputs != nullptr) std::copy(results.begin(), results.end(), outputs);
    handle.outputs = std::move(results);
  });
}

void last_outputs(const ct_instance* instance, const ct_tensor** outputs, std::size_t* count) {
  const std::vector<ct_tensor>& last = static_cast<const InstanceHandle*>(instance)->outputs;
  *outputs = last.data();
  *count = last.size();
}

ct_status reset_instance(ct_instance* instance, Message& message) {
  return guarded(message, [&] {
    auto& handle = static_cast<InstanceHandle&>(*instance);
    const ExclusiveUse use(handle);
    handle.instance.reset();
  });
}

void free_instance(ct_instance* instance) { delete static_cast<InstanceHandle*>(instance); }

}  // namespace

constinit const Functions kFunctions = {sizeof(Functions), cpu_is_sufficient, open_file,       open_memory,
                                        find_entry,        free_model,        create_instance, run_entry,
                                        last_outputs,      reset_instance,    free_instance};

}  // namespace crosstorch::runtime
