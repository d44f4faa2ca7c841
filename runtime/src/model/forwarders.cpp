// The functions of model.h. They are weak, so that a program can link the static libraries of several models.
#include <cstdio>

#include "base/element_type.hpp"
#include "model/interface.hpp"
#include "platform/cpu_features.hpp"

namespace {

using crosstorch::runtime::find_element_type;

thread_local crosstorch::runtime::Message last_message;

CROSSTORCH_ANY_CPU ct_status null_argument(const char* function, const char* name) {
  std::snprintf(last_message.text, sizeof last_message.text, "the argument '%s' of %s is null", name, function);
  return CT_BAD_ARGUMENT;
}

CROSSTORCH_ANY_CPU bool runs_here(const ct_definition* definition) {
  return definition->functions->cpu_is_sufficient(last_message.text, sizeof last_message.text);
}

// The table of an older release ends before the field `training`.
template <typename Handle>
const crosstorch::runtime::TrainingFunctions* training_of(const Handle* handle) {
  using crosstorch::runtime::Functions;
  const Functions& table = *handle->functions;
  return table.size > offsetof(Functions, training) && table.training != nullptr ? table.training() : nullptr;
}

ct_status cannot_train() {
  std::snprintf(last_message.text, sizeof last_message.text,
                "the weights of this model are fixed\n  help: deploy it with --train");
  return CT_UNSUPPORTED;
}

}  // namespace

[[gnu::weak]] CROSSTORCH_ANY_CPU ct_status ct_check_cpu(const ct_definition* definition) {
  if (definition == nullptr) return null_argument(__func__, "definition");
  return runs_here(definition) ? CT_OK : CT_UNSUPPORTED;
}

[[gnu::weak]] CROSSTORCH_ANY_CPU ct_status ct_model_open(const ct_definition* definition, const char* weights_path,
                                                         ct_model** model) {
  if (definition == nullptr) return null_argument(__func__, "definition");
  if (weights_path == nullptr) return null_argument(__func__, "weights_path");
  if (model == nullptr) return null_argument(__func__, "model");
  if (!runs_here(definition)) return CT_UNSUPPORTED;
  return definition->functions->open(weights_path, model, last_message);
}

[[gnu::weak]] CROSSTORCH_ANY_CPU ct_status ct_model_open_memory(const ct_definition* definition, const void* weights,
                                                                size_t size, ct_model** model) {
  if (definition == nullptr) return null_argument(__func__, "definition");
  if (weights == nullptr) return null_argument(__func__, "weights");
  if (model == nullptr) return null_argument(__func__, "model");
  if (!runs_here(definition)) return CT_UNSUPPORTED;
  return definition->functions->open_memory(weights, size, model, last_message);
}

[[gnu::weak]] CROSSTORCH_ANY_CPU ct_status ct_model_entry(const ct_model* model, const char* name,
                                                          const ct_entry** entry) {
  if (model == nullptr) return null_argument(__func__, "model");
  if (entry == nullptr) return null_argument(__func__, "entry");
  return model->functions->entry(model, name, entry, last_message);
}

[[gnu::weak]] CROSSTORCH_ANY_CPU void ct_model_free(ct_model* model) {
  if (model != nullptr) model->functions->free_model(model);
}

[[gnu::weak]] CROSSTORCH_ANY_CPU ct_status ct_instance_create(const ct_model* model, const ct_options* options,
                                                              ct_instance** instance) {
  if (model == nullptr) return null_argument(__func__, "model");
  if (instance == nullptr) return null_argument(__func__, "instance");
  return model->functions->create(model, options, instance, last_message);
}

[[gnu::weak]] CROSSTORCH_ANY_CPU ct_status ct_run(ct_instance* instance, const ct_entry* entry, const ct_tensor* inputs,
                                                  size_t input_count, ct_tensor* outputs, size_t output_count) {
  if (instance == nullptr) return null_argument(__func__, "instance");
  if (entry == nullptr) return null_argument(__func__, "entry");
  if (inputs == nullptr && input_count != 0) return null_argument(__func__, "inputs");
  if (outputs == nullptr && output_count != 0) return null_argument(__func__, "outputs");
  return instance->functions->run(instance, entry, inputs, input_count, outputs, output_count, last_message);
}

[[gnu::weak]] CROSSTORCH_ANY_CPU ct_status ct_instance_outputs(const ct_instance* instance, const ct_tensor** outputs,
                                                               size_t* output_count) {
  if (instance == nullptr) return null_argument(__func__, "instance");
  if (outputs == nullptr) return null_argument(__func__, "outputs");
  if (output_count == nullptr) return null_argument(__func__, "output_count");
  instance->functions->outputs(instance, outputs, output_count);
  return CT_OK;
}

[[gnu::weak]] CROSSTORCH_ANY_CPU ct_status ct_instance_reset(ct_instance* instance) {
  if (instance == nullptr) return null_argument(__func__, "instance");
  return instance->functions->reset(instance, last_message);
}

[[gnu::weak]] CROSSTORCH_ANY_CPU ct_status ct_instance_observe(ct_instance* instance, ct_layer_callback callback,
                                                               void* user) {
  using crosstorch::runtime::Functions;
  if (instance == nullptr) return null_argument(__func__, "instance");
  if (instance->functions->size > offsetof(Functions, observe) && instance->functions->observe != nullptr) {
    return instance->functions->observe(instance, callback, user, last_message);
  }
  std::snprintf(last_message.text, sizeof last_message.text,
                "this model does not report its layers\n  help: export it with torch.export, and deploy it again");
  return CT_UNSUPPORTED;
}

[[gnu::weak]] CROSSTORCH_ANY_CPU void ct_instance_free(ct_instance* instance) {
  if (instance != nullptr) instance->functions->free_instance(instance);
}

[[gnu::weak]] CROSSTORCH_ANY_CPU ct_status ct_model_training(const ct_model* model, const ct_training** training) {
  if (model == nullptr) return null_argument(__func__, "model");
  if (training == nullptr) return null_argument(__func__, "training");
  if (training_of(model) == nullptr) return cannot_train();
  training_of(model)->describe(model, training);
  return CT_OK;
}

[[gnu::weak]] CROSSTORCH_ANY_CPU ct_status ct_train_step(ct_instance* instance, const ct_tensor* inputs,
                                                         size_t input_count, double learning_rate, float* loss) {
  if (instance == nullptr) return null_argument(__func__, "instance");
  if (inputs == nullptr && input_count != 0) return null_argument(__func__, "inputs");
  if (loss == nullptr) return null_argument(__func__, "loss");
  if (training_of(instance) == nullptr) return cannot_train();
  return training_of(instance)->step(instance, inputs, input_count, learning_rate, loss, last_message);
}

[[gnu::weak]] CROSSTORCH_ANY_CPU ct_status ct_train_seed(ct_instance* instance, uint64_t seed) {
  if (instance == nullptr) return null_argument(__func__, "instance");
  if (training_of(instance) == nullptr) return cannot_train();
  return training_of(instance)->seed(instance, seed, last_message);
}

[[gnu::weak]] CROSSTORCH_ANY_CPU ct_status ct_save_weights(ct_instance* instance, const char* path) {
  if (instance == nullptr) return null_argument(__func__, "instance");
  if (path == nullptr) return null_argument(__func__, "path");
  if (training_of(instance) == nullptr) return cannot_train();
  return training_of(instance)->save_weights(instance, path, last_message);
}

[[gnu::weak]] CROSSTORCH_ANY_CPU ct_status ct_load_weights(ct_instance* instance, const char* path) {
  if (instance == nullptr) return null_argument(__func__, "instance");
  if (path == nullptr) return null_argument(__func__, "path");
  if (training_of(instance) == nullptr) return cannot_train();
  return training_of(instance)->load_weights(instance, path, last_message);
}

[[gnu::weak]] CROSSTORCH_ANY_CPU ct_status ct_save_checkpoint(ct_instance* instance, const char* path,
                                                              const char* note) {
  if (instance == nullptr) return null_argument(__func__, "instance");
  if (path == nullptr) return null_argument(__func__, "path");
  if (training_of(instance) == nullptr) return cannot_train();
  return training_of(instance)->save_checkpoint(instance, path, note, last_message);
}

[[gnu::weak]] CROSSTORCH_ANY_CPU ct_status ct_load_checkpoint(ct_instance* instance, const char* path,
                                                              const char** note) {
  if (instance == nullptr) return null_argument(__func__, "instance");
  if (path == nullptr) return null_argument(__func__, "path");
  if (training_of(instance) == nullptr) return cannot_train();
  return training_of(instance)->load_checkpoint(instance, path, note, last_message);
}

[[gnu::weak]] CROSSTORCH_ANY_CPU const char* ct_error_message() { return last_message.text; }

[[gnu::weak]] CROSSTORCH_ANY_CPU const char* ct_type_name(ct_type type) {
  const auto* found = find_element_type(type);
  return found != nullptr ? found->name : nullptr;
}

[[gnu::weak]] CROSSTORCH_ANY_CPU size_t ct_type_size(ct_type type) {
  const auto* found = find_element_type(type);
  return found != nullptr ? found->size : 0;
}

[[gnu::weak]] CROSSTORCH_ANY_CPU uint32_t ct_version() { return CT_VERSION; }
