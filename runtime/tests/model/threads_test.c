// Instances of one model in several threads, and one instance that two threads misuse.
#include <pthread.h>

#include "support.h"

enum { kThreads = 4, kCalls = 10000, kLength = 64 };

static ct_model* model;
static ct_instance* shared_instance;

// Each call goes through the packed layer and the state, and every tenth also through a parallel loop.
static void* call_own_instance(void* argument) {
  const float scale = (float)*(int*)argument;
  ct_instance* instance = create_instance(model, 2);
  float values[4] = {scale, 0, 0, 0};
  const int64_t shape[2] = {1, 4};
  const ct_tensor row = {CT_FLOAT32, 2, shape, values};
  float sums[kLength] = {0};
  float terms[kLength];
  for (int i = 0; i < kLength; ++i) terms[i] = scale;
  const int64_t length = kLength;
  const ct_tensor vectors[2] = {{CT_FLOAT32, 1, &length, sums}, {CT_FLOAT32, 1, &length, terms}};
  ct_tensor outputs[2];
  for (int call = 1; call <= kCalls; ++call) {
    const float count = (float)call;
    CHECK_OK(ct_run(instance, find_entry(model, NULL), &row, 1, outputs, 2));
    CHECK(starts_with_floats(outputs[1], 1 + (count * (100 + scale)), 2 + (count * (200 + (5 * scale))),
                             3 + (count * (300 + (9 * scale)))));
    if (call % 10 == 0) CHECK_OK(ct_run(instance, find_entry(model, "add"), vectors, 2, outputs, 1));
  }
  for (int i = 0; i < kLength; ++i) CHECK(sums[i] * 10 == scale * kCalls);
  // The main thread's failure is not this thread's.
  CHECK(ct_error_message()[0] == '\0');
  ct_instance_free(instance);
  return NULL;
}

// Counts the calls that succeed.
static void* call_shared_instance(void* argument) {
  float values[4] = {0};
  const int64_t shape[2] = {1, 4};
  const ct_tensor row = {CT_FLOAT32, 2, shape, values};
  for (int call = 0; call < 1000; ++call) {
    const ct_status status = ct_run(shared_instance, find_entry(model, NULL), &row, 1, NULL, 0);
    CHECK(status == CT_OK || strstr(ct_error_message(), "another thread is using this instance") != NULL);
    if (status == CT_OK) ++*(int*)argument;
  }
  return NULL;
}

static void run_threads(void* (*function)(void*), int* arguments) {
  pthread_t threads[kThreads];
  for (int i = 0; i < kThreads; ++i) CHECK(pthread_create(&threads[i], NULL, function, &arguments[i]) == 0);
  for (int i = 0; i < kThreads; ++i) CHECK(pthread_join(threads[i], NULL) == 0);
}

int main(void) {
  model = open_model();
  CHECK(ct_instance_reset(NULL) == CT_BAD_ARGUMENT);
  int scales[kThreads] = {1, 2, 3, 4};
  run_threads(call_own_instance, scales);

  shared_instance = create_instance(model, 1);
  int successes[kThreads] = {0};
  run_threads(call_shared_instance, successes);
  const ct_tensor* outputs = NULL;
  size_t count = 0;
  CHECK_OK(ct_instance_outputs(shared_instance, &outputs, &count));
  const float total = (float)(successes[0] + successes[1] + successes[2] + successes[3]);
  CHECK(starts_with_floats(outputs[1], 1 + (100 * total), 2 + (200 * total), 3 + (300 * total)));
  ct_instance_free(shared_instance);
  ct_model_free(model);
  return 0;
}
