// What lies behind the handles of model.h.
//
// In a program with two models, the linker or the loader takes each ct_* function from either library. Those functions
// therefore only forward a call to the table that its handle carries. All releases share the layout of this file's
// structures, so they only grow at their ends.
#pragma once

#include <cstddef>
#include <cstdint>

#include "crosstorch/model.h"

namespace crosstorch::runtime {

// Where a function of the table describes its failure.
struct Message {
  char text[4096];
};

struct TrainingFunctions {
  void (*describe)(const ct_model* model, const ct_training** training);
  ct_status (*step)(ct_instance* instance, const ct_tensor* inputs, std::size_t input_count, double learning_rate,
                    float* loss, Message& message);
  ct_status (*seed)(ct_instance* instance, std::uint64_t seed, Message& message);
  ct_status (*save_weights)(ct_instance* instance, const char* path, Message& message);
  ct_status (*load_weights)(ct_instance* instance, const char* path, Message& message);
  ct_status (*save_checkpoint)(ct_instance* instance, const char* path, const char* note, Message& message);
  ct_status (*load_checkpoint)(ct_instance* instance, const char* path, const char** note, Message& message);
};

// The forwarders have refused every null pointer to which model.h gives no meaning.
struct Functions {
  std::size_t size;  // Tells a later release which functions this table has.
  bool (*cpu_is_sufficient)(char* message, std::size_t size);
  ct_status (*open)(const char* path, ct_model** model, Message& message);
  ct_status (*open_memory)(const void* weights, std::size_t size, ct_model** model, Message& message);
  ct_status (*entry)(const ct_model* model, const char* name, const ct_entry** entry, Message& message);
  void (*free_model)(ct_model* model);
  ct_status (*create)(const ct_model* model, const ct_options* options, ct_instance** instance, Message& message);
  ct_status (*run)(ct_instance* instance, const ct_entry* entry, const ct_tensor* inputs, std::size_t input_count,
                   ct_tensor* outputs, std::size_t output_count, Message& message);
  void (*outputs)(const ct_instance* instance, const ct_tensor** outputs, std::size_t* count);
  ct_status (*reset)(ct_instance* instance, Message& message);
  void (*free_instance)(ct_instance* instance);
  const TrainingFunctions* (*training)() = nullptr;  // It gives null if the model was deployed without --train.
  ct_status (*observe)(ct_instance* instance, ct_layer_callback callback, void* user, Message& message) = nullptr;
};

// functions.cpp defines it for a compiled model, and libtorch/torchscript.cpp for TorchScript.
extern const Functions kFunctions;

}  // namespace crosstorch::runtime

// NOLINTBEGIN(readability-identifier-naming): model.h declares these names.
struct ct_definition {
  const crosstorch::runtime::Functions* functions = &crosstorch::runtime::kFunctions;
};

struct ct_model {
  const crosstorch::runtime::Functions* functions = &crosstorch::runtime::kFunctions;
};

struct ct_instance {
  const crosstorch::runtime::Functions* functions = &crosstorch::runtime::kFunctions;
};
// NOLINTEND(readability-identifier-naming)
