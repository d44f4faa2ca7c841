// The functions of model.h that train, save and load.
#include "model/checkpoint.hpp"
#include "model/handles.hpp"
#include "model/status.hpp"

namespace crosstorch::runtime {
namespace {

template <typename Work>
ct_status with_instance(ct_instance* instance, Message& message, const Work& work) {
  return guarded(message, [&] {
    auto& handle = static_cast<InstanceHandle&>(*instance);
    const ExclusiveUse use(handle);
    work(handle);
  });
}

void describe_training(const ct_model* model, const ct_training** training) {
  *training = &static_cast<const ModelHandle*>(model)->model->training();
}

ct_status make_step(ct_instance* instance, const ct_tensor* inputs, std::size_t input_count, double learning_rate,
                    float* loss, Message& message) {
  return with_instance(instance, message, [&](InstanceHandle& handle) {
    // The last gradients give their memory to the new ones. Other outputs may be this step's inputs.
    if (handle.outputs_are_gradients) handle.set_outputs({});
    // Nothing may fail after the update.
    handle.outputs.reserve(compiled::kModel.training->step.output_types.size());
    const ObserverScope scope(handle.observer);
    handle.set_outputs(train_step(handle.instance, handle.training, {inputs, input_count}, learning_rate));
    handle.outputs_are_gradients = true;
    *loss = *static_cast<float*>(handle.outputs[0].data);
  });
}

ct_status set_seed(ct_instance* instance, std::uint64_t seed, Message& message) {
  return with_instance(instance, message, [&](InstanceHandle& handle) { handle.training.seed = seed; });
}

ct_status write_weights(ct_instance* instance, const char* path, Message& message) {
  return with_instance(instance, message, [&](InstanceHandle& handle) { save_weights(handle.instance, path); });
}

ct_status read_weights(ct_instance* instance, const char* path, Message& message) {
  return with_instance(instance, message, [&](InstanceHandle& handle) { load_weights(handle.instance, path); });
}

ct_status write_checkpoint(ct_instance* instance, const char* path, const char* note, Message& message) {
  return with_instance(instance, message, [&](InstanceHandle& handle) {
    save_checkpoint(handle.instance, handle.training, path, note == nullptr ? "" : note);
  });
}

ct_status read_checkpoint(ct_instance* instance, const char* path, const char** note, Message& message) {
  return with_instance(instance, message, [&](InstanceHandle& handle) {
    handle.checkpoint_note = load_checkpoint(handle.instance, handle.training, path);
    if (note != nullptr) *note = handle.checkpoint_note.c_str();
  });
}

}  // namespace

constinit const TrainingFunctions kTrainingFunctions = {
    describe_training, make_step, set_seed, write_weights, read_weights, write_checkpoint, read_checkpoint};

}  // namespace crosstorch::runtime
