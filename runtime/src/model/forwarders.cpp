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

[[gnu::weak]] CROSSTORCH_ANY_CPU void ct_instance_free(ct_instance* instance) {
  if (instance != nullptr) instance->functions->free_instance(instance);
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
