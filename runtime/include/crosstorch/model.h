/* The C interface of a model from `crosstorch deploy --library`. This program runs a model that takes one float32
 * tensor of shape [1, 4] and returns one float32 tensor:
 *
 *     #include <stdio.h>
 *
 *     #include "model.h"  // Declares model_definition(), and includes this file.
 *
 *     int main(void) {
 *       float values[4] = {1, 2, 3, 4};
 *       const int64_t shape[2] = {1, 4};
 *       const ct_tensor input = {CT_FLOAT32, 2, shape, values};
 *       ct_tensor output;
 *       ct_model* model = NULL;
 *       ct_instance* instance = NULL;
 *       const ct_entry* entry = NULL;
 *
 *       ct_status status = ct_model_open(model_definition(), "model.weights", &model);
 *       if (status == CT_OK) status = ct_model_entry(model, NULL, &entry);
 *       if (status == CT_OK) status = ct_instance_create(model, NULL, &instance);
 *       if (status == CT_OK) status = ct_run(instance, entry, &input, 1, &output, 1);
 *       if (status == CT_OK) {
 *         printf("%g\n", ((const float*)output.data)[0]);
 *       } else {
 *         fprintf(stderr, "error: %s\n", ct_error_message());
 *       }
 *       ct_instance_free(instance);
 *       ct_model_free(model);
 *       return status == CT_OK ? 0 : 1;
 *     }
 *
 * These rules hold for every function:
 *  - If it fails, it returns a status other than CT_OK and leaves its output arguments unchanged.
 *  - A null pointer is CT_BAD_ARGUMENT unless the function's comment gives it a meaning.
 *  - It keeps no pointer from its arguments unless its comment says so.
 *  - It does not print, end the process, read the environment or change the settings of malloc.
 *
 * A program may link several models that have different names, and uses the same functions for all of them.
 * Later versions only add functions, and add fields only at the end of ct_options, ct_entry and ct_training.
 */
#ifndef CROSSTORCH_MODEL_H
#define CROSSTORCH_MODEL_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The version of this interface. */
#define CT_VERSION 1

typedef enum ct_status {
  CT_OK = 0,
  CT_BAD_ARGUMENT = 1,  /* This includes inputs that the model does not take. */
  CT_UNSUPPORTED = 2,   /* The CPU lacks instructions, or the library is too old for a file or an option. */
  CT_OUT_OF_MEMORY = 3, /* The call may be repeated when more memory is free. */
  CT_BAD_FILE = 4,      /* A file is unreadable, truncated or another model's, or cannot be written. */
  CT_MODEL_FAILED = 5   /* A check in the model failed, as for an index that is out of range or a full cache. */
} ct_status;

/* An element type. The numbers are those of torch's ScalarType. */
typedef int32_t ct_type;
enum {
  CT_UINT8 = 0,
  CT_INT8 = 1,
  CT_INT16 = 2,
  CT_INT32 = 3,
  CT_INT64 = 4,
  CT_FLOAT16 = 5,
  CT_FLOAT32 = 6,
  CT_FLOAT64 = 7,
  CT_COMPLEX64 = 9,
  CT_COMPLEX128 = 10,
  CT_BOOL = 11, /* One byte, which is 0 or 1. */
  CT_BFLOAT16 = 15,
  CT_UINT16 = 27,
  CT_UINT32 = 28,
  CT_UINT64 = 29
};

/* The compiled code of a model, which NAME_definition() in NAME.h returns. It is constant and is never freed. */
typedef struct ct_definition ct_definition;

/* A definition with its weights. It is read-only: any number of threads may use it at the same time. */
typedef struct ct_model ct_model;

/* The state, buffers and threads for running a model. One thread at a time may use an instance, and different instances
 * run independently. The child of a fork must neither use nor free its parent's instances. */
typedef struct ct_instance ct_instance;

/* A description of memory that it does not own. The elements lie in row-major order without gaps, and are aligned as in
 * a C array. `shape` may be null if `rank` is 0, and `data` may be null if there are no elements. */
typedef struct ct_tensor {
  ct_type type;
  size_t rank;
  const int64_t* shape;
  void* data;
} ct_tensor;

/* The sizes of a dimension, with both ends included. `max` is INT64_MAX if there is no limit. A model may also require
 * relations between sizes, which ct_run checks. */
typedef struct ct_dimension {
  int64_t min;
  int64_t max;
} ct_dimension;

typedef struct ct_input {
  const char* name;
  ct_type type;
  int32_t is_written; /* 1 if the model changes this input in place. No other input is ever written. */
  size_t rank;
  const ct_dimension* shape;
} ct_input;

/* An entry point. It and all that it points to belong to the model, and stay valid until ct_model_free. */
typedef struct ct_entry {
  const char* name;
  size_t input_count;
  const ct_input* inputs;
  size_t output_count;
  const ct_type* output_types;
  const struct ct_entry* next; /* The model's next entry point, or null. */
} ct_entry;

/* How a model from `crosstorch deploy --train` trains. It belongs to the model, like a ct_entry. */
typedef struct ct_training {
  const char* loss;      /* "cross-entropy", "mse", "bce" or "model". */
  const char* optimizer; /* "adam", "adamw" or "sgd". */
  int64_t batch_size;    /* The one that the model was exported with. */
  int64_t class_count;   /* For cross-entropy, and otherwise 0. */
  size_t input_count;
  /* The model's inputs, and then the targets unless the loss is "model". Their first dimension counts the examples. */
  const ct_input* inputs;
} ct_training;

/* Start with `ct_options options = {sizeof options};`, which gives every other field its default. */
typedef struct ct_options {
  uint32_t size;
  int32_t threads; /* Including the caller's. 0 means as many as the affinity mask and the CPU quota allow. */
} ct_options;

/* Returns CT_UNSUPPORTED if this CPU lacks instructions that the model was compiled for. Opening a model checks this
 * too. */
ct_status ct_check_cpu(const ct_definition* definition);

/* Maps the file NAME.weights. Do not write to that file while the model is open; replacing it by a rename is safe. */
ct_status ct_model_open(const ct_definition* definition, const char* weights_path, ct_model** model);

/* Uses the content of NAME.weights in place. `weights` must be aligned to 16 bytes, and must stay valid and unchanged
 * until the model and all its instances are freed. */
ct_status ct_model_open_memory(const ct_definition* definition, const void* weights, size_t size, ct_model** model);

/* Finds an entry point. A null `name` means the first one. */
ct_status ct_model_entry(const ct_model* model, const char* name, const ct_entry** entry);

/* Accepts null. The weights stay in memory until the model's instances are freed too. */
void ct_model_free(ct_model* model);

/* Creates an instance with the state that the model was exported with. Null `options` mean the defaults. */
ct_status ct_instance_create(const ct_model* model, const ct_options* options, ct_instance** instance);

/* Runs an entry point of the instance's model. All entry points of an instance share its state.
 *
 * The counts must be those of `entry`, and an array may be null if its count is 0. An input that the model writes must
 * not overlap another input.
 *
 * The shapes and elements of the outputs belong to the instance. They stay valid until its next successful ct_run has
 * returned or it is freed, so an output may be an input of the next call. The caller may write to the elements.
 *
 * After CT_BAD_ARGUMENT nothing has changed. After another failure the state and the written inputs may be partly
 * updated, and ct_instance_reset restores the state. */
ct_status ct_run(ct_instance* instance, const ct_entry* entry, const ct_tensor* inputs, size_t input_count,
                 ct_tensor* outputs, size_t output_count);

/* Gives the outputs of the last successful ct_run as an array that the instance owns, which is valid as long as they
 * are. A caller that uses this may pass null and 0 as the last two arguments of ct_run. */
ct_status ct_instance_outputs(const ct_instance* instance, const ct_tensor** outputs, size_t* output_count);

/* Restores the state that the model was exported with. Outputs stay valid. */
ct_status ct_instance_reset(ct_instance* instance);

/* Makes ct_run and ct_train_step call `callback` on the calling thread just before each step, which lasts until the
 * next one starts. `module` is the name in named_modules() of the last module that the step computes, and `operators`
 * lists what was fused into it. The texts are never freed. The callback must not use the instance. The instance keeps
 * `user`, and a null callback ends the reports. */
typedef void (*ct_layer_callback)(void* user, const char* module, const char* operators);
ct_status ct_instance_observe(ct_instance* instance, ct_layer_callback callback, void* user);

/* Accepts null. It ends the instance's threads. */
void ct_instance_free(ct_instance* instance);

/* The next seven functions return CT_UNSUPPORTED unless the model was deployed with --train. The trained tensors are
 * state: each instance has its own, all its entry points use them, and ct_instance_reset restores the exported ones and
 * clears the optimiser. */

ct_status ct_model_training(const ct_model* model, const ct_training** training);

/* Trains on one batch, and gives the loss that it had before the update. `inputs` are as ct_training describes them.
 * torch's default for `learning_rate` is 0.001.
 *
 * If it fails, the weights, the buffers and the optimiser are as before the call. It fails with CT_MODEL_FAILED if a
 * label is out of range, or if the loss, a gradient or the update is not finite.
 *
 * It ends the validity of the last outputs. ct_instance_outputs then gives the loss and the gradients, in an order that
 * may change between versions. */
ct_status ct_train_step(ct_instance* instance, const ct_tensor* inputs, size_t input_count, double learning_rate,
                        float* loss);

/* Sets the seed of dropout, which is 0 at first. The random numbers depend on it and on the number of steps so far. */
ct_status ct_train_seed(ct_instance* instance, uint64_t seed);

/* Writes the trained tensors to a safetensors file, under their names in state_dict. The file is flushed to the disk
 * and then replaces `path` in one step, so a loss of power leaves the old file or the new one. */
ct_status ct_save_weights(ct_instance* instance, const char* path);

/* Reads the trained tensors from a safetensors file or a checkpoint. If a name, type or shape does not fit, it returns
 * CT_BAD_FILE and changes nothing. */
ct_status ct_load_weights(ct_instance* instance, const char* path);

/* Like ct_save_weights, but adds the optimiser's state, the seed and the number of steps. `note` is null, or UTF-8 text
 * of the caller's, such as its position in the data. */
ct_status ct_save_checkpoint(ct_instance* instance, const char* path, const char* note);

/* Restores all of that, or nothing. `note` may be null. Its text is valid until the instance's next call. */
ct_status ct_load_checkpoint(ct_instance* instance, const char* path, const char** note);

/* Describes the calling thread's last failure in UTF-8. The text is valid until that thread's next failure or its end,
 * and is empty before the first failure. */
const char* ct_error_message(void);

/* The name of a type, such as "float32", which is never freed. It is null for an unknown type. */
const char* ct_type_name(ct_type type);

/* The bytes of one element, or 0 for an unknown type. */
size_t ct_type_size(ct_type type);

/* The CT_VERSION of the library. */
uint32_t ct_version(void);

#ifdef __cplusplus
}
#endif

#endif
