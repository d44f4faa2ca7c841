// What the C tests of model.h share. They run in the folder that holds model.weights.
#ifndef CROSSTORCH_TESTS_SUPPORT_H
#define CROSSTORCH_TESTS_SUPPORT_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "crosstorch/model.h"

const ct_definition* model_definition(void);

static inline void check_at(int holds, const char* text, const char* file, int line) {
  if (holds) return;
  fprintf(stderr, "%s:%d: failed: %s\n  the last message: %s\n", file, line, text, ct_error_message());
  abort();
}

#define CHECK(condition) check_at((condition), #condition, __FILE__, __LINE__)
#define CHECK_OK(call) CHECK((call) == CT_OK)
#define CHECK_FAILS(call, status, message) CHECK((call) == (status) && strstr(ct_error_message(), (message)) != NULL)

static inline ct_model* open_model(void) {
  ct_model* model = NULL;
  CHECK_OK(ct_model_open(model_definition(), "model.weights", &model));
  return model;
}

static inline ct_instance* create_instance(const ct_model* model, int threads) {
  const ct_options options = {sizeof options, threads};
  ct_instance* instance = NULL;
  CHECK_OK(ct_instance_create(model, &options, &instance));
  return instance;
}

static inline const ct_entry* find_entry(const ct_model* model, const char* name) {
  const ct_entry* entry = NULL;
  CHECK_OK(ct_model_entry(model, name, &entry));
  return entry;
}

static inline int starts_with_floats(ct_tensor tensor, float first, float second, float third) {
  const float* values = (const float*)tensor.data;
  return tensor.type == CT_FLOAT32 && values[0] == first && values[1] == second && values[2] == third;
}

#endif
