// Weights that are damaged or not the model's, in a file and in memory.
#include <sys/stat.h>
#include <unistd.h>

#include "support.h"

enum { kSize = 320, kFormatAt = 16, kDigestAt = 32 };

static const char* const path = "changed.weights";
static char* weights;

// Both functions must refuse the first `size` bytes in the same way.
static void check_refusal(size_t size, ct_status status, const char* message) {
  FILE* file = fopen(path, "wb");
  CHECK(file != NULL && fwrite(weights, 1, size, file) == size && fclose(file) == 0);
  ct_model* model = NULL;
  CHECK_FAILS(ct_model_open(model_definition(), path, &model), status, message);
  CHECK(strstr(ct_error_message(), path) != NULL);
  CHECK_FAILS(ct_model_open_memory(model_definition(), weights, size, &model), status, message);
  CHECK(model == NULL && unlink(path) == 0);
}

static void check_changed_byte(size_t at, ct_status status, const char* message) {
  ++weights[at];
  check_refusal(kSize, status, message);
  --weights[at];
}

static void refuses_what_is_not_a_file(void) {
  ct_model* model = NULL;
  CHECK_FAILS(ct_model_open(model_definition(), "missing", &model), CT_BAD_FILE, "cannot read missing: No such file");
  CHECK_FAILS(ct_model_open(model_definition(), ".", &model), CT_BAD_FILE, "Is a directory");
  CHECK(mkfifo(path, 0600) == 0);
  CHECK_FAILS(ct_model_open(model_definition(), path, &model), CT_BAD_FILE, "not a regular file");
  CHECK(unlink(path) == 0);
  CHECK_FAILS(ct_model_open_memory(model_definition(), weights + 4, kSize, &model), CT_BAD_ARGUMENT, "not aligned");

  // The end of a long message has the cause.
  char long_path[9000] = {0};
  memset(long_path, 'x', sizeof long_path - 1);
  CHECK_FAILS(ct_model_open(model_definition(), long_path, &model), CT_BAD_FILE, "x: File name too long");
}

static void runs_from_memory_and_leaves_it_unchanged(void) {
  char before[kSize];
  memcpy(before, weights, kSize);
  ct_model* model = NULL;
  CHECK_OK(ct_model_open_memory(model_definition(), weights, kSize, &model));
  ct_instance* instance = create_instance(model, 1);
  float values[4] = {0, 1, 0, 0};
  const int64_t shape[2] = {1, 4};
  const ct_tensor input = {CT_FLOAT32, 2, shape, values};
  ct_tensor outputs[2];
  CHECK_OK(ct_run(instance, find_entry(model, NULL), &input, 1, outputs, 2));
  CHECK(starts_with_floats(outputs[1], 103, 208, 313));
  ct_instance_free(instance);
  ct_model_free(model);
  CHECK(memcmp(before, weights, kSize) == 0);
}

int main(void) {
  CHECK(posix_memalign((void**)&weights, 16, kSize + 1) == 0);
  FILE* file = fopen("model.weights", "rb");
  CHECK(file != NULL && fread(weights, 1, kSize + 1, file) == kSize && fclose(file) == 0);
  weights[kSize] = 0;
  unlink(path);

  check_refusal(0, CT_BAD_FILE, "is empty");
  for (size_t size = 1; size < kSize; ++size) check_refusal(size, CT_BAD_FILE, "is truncated");
  check_refusal(kSize + 1, CT_BAD_FILE, "is too long: it has 321 bytes, and must have 320");
  check_changed_byte(0, CT_BAD_FILE, "is not a weights file");
  check_changed_byte(kFormatAt, CT_UNSUPPORTED, "has format 2, and this library reads format 1");
  check_changed_byte(kDigestAt + 31, CT_BAD_FILE, "belongs to another model");
  refuses_what_is_not_a_file();
  runs_from_memory_and_leaves_it_unchanged();
  free(weights);
  return 0;
}
