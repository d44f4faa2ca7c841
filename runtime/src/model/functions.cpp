// The functions of model.h for a compiled model.
#include <algorithm>
#include <string>
#include <vector>

#include "model/handles.hpp"
#include "model/status.hpp"
#include "platform/cpu_features.hpp"

namespace crosstorch::runtime {
namespace {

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
    const ObserverScope scope(handle.observer);
    // The last outputs are released only after the call, because they may be its inputs.
    handle.set_outputs(handle.instance.run(code, {inputs, input_count}));
    if (outputs != nullptr) std::copy(handle.outputs.begin(), handle.outputs.end(), outputs);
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
    handle.training = {.seed = handle.training.seed};
  });
}

ct_status observe_instance(ct_instance* instance, ct_layer_callback callback, void* user, Message& message) {
  return guarded(message, [&] {
    auto& handle = static_cast<InstanceHandle&>(*instance);
    const ExclusiveUse use(handle);
    handle.observer = {callback, user};
  });
}

void free_instance(ct_instance* instance) { delete static_cast<InstanceHandle*>(instance); }

const TrainingFunctions* training_functions() {
  return compiled::kModel.training == nullptr ? nullptr : compiled::kModel.training->functions;
}

}  // namespace

constinit const Functions kFunctions = {sizeof(Functions), cpu_is_sufficient, open_file,       open_memory,
                                        find_entry,        free_model,        create_instance, run_entry,
                                        last_outputs,      reset_instance,    free_instance,   training_functions,
                                        observe_instance};

}  // namespace crosstorch::runtime
