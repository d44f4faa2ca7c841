// Makes each allocation of a model's life fail in turn. The linker's --wrap sends the allocations here.
#include <errno.h>
#include <pthread.h>

#include "support.h"

// The allocation that makes this 0 fails.
static long countdown;

static int fails(void) { return __atomic_sub_fetch(&countdown, 1, __ATOMIC_RELAXED) == 0; }

// It is in C++, because C cannot throw.
void throw_bad_alloc(void);

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming, misc-use-internal-linkage)
#define WRAP(Result, name, parameters, arguments, failure) \
  Result __real_##name parameters;                         \
  Result __wrap_##name parameters { return fails() ? (failure) : __real_##name arguments; }

WRAP(void*, malloc, (size_t size), (size), NULL)
WRAP(void*, calloc, (size_t count, size_t size), (count, size), NULL)
WRAP(void*, realloc, (void* old, size_t size), (old, size), NULL)
WRAP(void*, aligned_alloc, (size_t alignment, size_t size), (alignment, size), NULL)
WRAP(int, posix_memalign, (void** result, size_t alignment, size_t size), (result, alignment, size), ENOMEM)
WRAP(int, pthread_create, (pthread_t * thread, const pthread_attr_t* attributes, void* (*start)(void*), void* argument),
     (thread, attributes, start, argument), EAGAIN)
// These are operator new, and its form with an alignment.
WRAP(void*, _Znwm, (size_t size), (size), (throw_bad_alloc(), NULL))
WRAP(void*, _ZnwmSt11align_val_t, (size_t size, size_t alignment), (size, alignment), (throw_bad_alloc(), NULL))
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming, misc-use-internal-linkage)

static int failures;

// A failure must be for lack of memory, and the same call must then succeed.
static int must_repeat(ct_status status) {
  CHECK(status == CT_OK || (status == CT_OUT_OF_MEMORY && __atomic_load_n(&countdown, __ATOMIC_RELAXED) <= 0));
  if (status != CT_OK) ++failures;
  return status != CT_OK;
}

static void use_model(void) {
  ct_model* model = NULL;
  if (must_repeat(ct_model_open(model_definition(), "model.weights", &model))) {
    CHECK(model == NULL);
    model = open_model();
  }
  const ct_options options = {sizeof options, 2};
  ct_instance* instance = NULL;
  if (must_repeat(ct_instance_create(model, &options, &instance))) {
    CHECK(instance == NULL);
    instance = create_instance(model, 2);
  }
  const ct_entry* forward = find_entry(model, NULL);
  float values[4] = {1, 0, 0, 0};
  const int64_t shape[2] = {1, 4};
  const ct_tensor row = {CT_FLOAT32, 2, shape, values};
  ct_tensor outputs[2] = {{0, 0, NULL, NULL}, {0, 0, NULL, NULL}};
  if (must_repeat(ct_run(instance, forward, &row, 1, outputs, 2))) {
    CHECK(outputs[0].data == NULL);
    CHECK_OK(ct_instance_reset(instance));
    CHECK_OK(ct_run(instance, forward, &row, 1, outputs, 2));
  }
  CHECK(starts_with_floats(outputs[1], 102, 207, 312));

  const ct_entry* add = forward->next->next;
  float sums[4] = {0};
  const ct_tensor vectors[2] = {{CT_FLOAT32, 1, &shape[1], sums}, {CT_FLOAT32, 1, &shape[1], values}};
  if (must_repeat(ct_run(instance, add, vectors, 2, outputs, 1))) {
    sums[0] = 0;
    CHECK_OK(ct_run(instance, add, vectors, 2, outputs, 1));
  }
  CHECK(starts_with_floats(outputs[0], 1, 0, 0));
  ct_instance_free(instance);
  ct_model_free(model);
}

int main(void) {
  // XNNPACK and cpuinfo initialise themselves once in a process, and cannot repeat that after a failure.
  use_model();
  long allocation = 0;
  while (countdown <= 0) {
    countdown = ++allocation;
    use_model();
  }
  countdown = 0;
  printf("%ld allocations, of which %d made a call fail\n", allocation - 1, failures);
  CHECK(failures > 50);
  return 0;
}
