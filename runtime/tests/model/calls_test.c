// Entry points, state, the lifetime of outputs, and the check of a call's arguments.
#include "support.h"

static ct_model* model;
static ct_instance* instance;

// The layer gives 101, 205 and 309 for this row.
static float unit_row[4] = {1, 0, 0, 0};
static const int64_t row_shape[2] = {1, 4};
static const ct_tensor row = {CT_FLOAT32, 2, row_shape, unit_row};

static ct_status append(ct_instance* target, int64_t token, ct_tensor* cache) {
  const ct_tensor input = {CT_INT64, 0, NULL, &token};
  return ct_run(target, find_entry(model, "append"), &input, 1, cache, 1);
}

static ct_status add(float* sum, int64_t sum_size, float* x, int64_t x_size, ct_tensor* output) {
  const ct_tensor inputs[2] = {{CT_FLOAT32, 1, &sum_size, sum}, {CT_FLOAT32, 1, &x_size, x}};
  return ct_run(instance, find_entry(model, "add"), inputs, 2, output, 1);
}

static void describes_its_entry_points(void) {
  const ct_entry* first = find_entry(model, NULL);
  CHECK(strcmp(first->name, "forward") == 0 && first->input_count == 1 && first->output_count == 2);
  CHECK(strcmp(first->inputs[0].name, "x") == 0 && first->inputs[0].rank == 2 && !first->inputs[0].is_written);
  CHECK(first->inputs[0].shape[0].min == 1 && first->inputs[0].shape[0].max == 4096);
  CHECK(first->next == find_entry(model, "append") && first->next->output_types[0] == CT_INT64);
  CHECK(find_entry(model, "add")->inputs[0].is_written && find_entry(model, "interleaved")->next == NULL);
  CHECK_FAILS(ct_model_entry(model, "decode", &first), CT_BAD_ARGUMENT,
              "no entry point 'decode'; it has forward, append");
  CHECK(first == find_entry(model, NULL));
  CHECK(strcmp(ct_type_name(CT_BFLOAT16), "bfloat16") == 0 && ct_type_size(CT_COMPLEX128) == 16);
  CHECK(ct_type_name(-1) == NULL && ct_type_size(8) == 0 && ct_version() == CT_VERSION);
}

static void keeps_state_for_each_instance_until_reset(void) {
  ct_instance* other = create_instance(model, 1);
  const ct_entry* forward = find_entry(model, NULL);
  ct_tensor outputs[2];
  ct_tensor others[2];
  ct_tensor cache;
  CHECK_OK(ct_run(instance, forward, &row, 1, outputs, 2));
  CHECK(outputs[0].rank == 2 && outputs[0].shape[1] == 3 && starts_with_floats(outputs[0], 101, 205, 309));
  // An output that is a state tensor in the model is a copy.
  ((float*)outputs[1].data)[0] = -1;
  CHECK_OK(append(instance, 7, &cache));
  CHECK_OK(ct_run(instance, forward, &row, 1, outputs, 2));
  CHECK_OK(ct_run(other, forward, &row, 1, others, 2));
  CHECK_OK(ct_instance_reset(instance));
  CHECK(starts_with_floats(outputs[1], 203, 412, 621) && starts_with_floats(others[1], 102, 207, 312));
  CHECK_OK(ct_run(instance, forward, &row, 1, outputs, 2));
  CHECK(starts_with_floats(outputs[1], 102, 207, 312));
  CHECK_OK(append(instance, 8, &cache));
  CHECK(((int64_t*)cache.data)[0] == 8 && ((int64_t*)cache.data)[1] == 0);
  ct_instance_free(other);
}

static void reports_a_full_cache_and_keeps_the_last_outputs(void) {
  ct_tensor cache;
  for (int token = 1; token <= 4; ++token) CHECK_OK(append(instance, token, &cache));
  CHECK_FAILS(append(instance, 5, &cache), CT_MODEL_FAILED, "the cache is full");
  CHECK(cache.shape[0] == 4 && ((int64_t*)cache.data)[3] == 4);
  CHECK_OK(ct_instance_reset(instance));
  CHECK_OK(append(instance, 5, &cache));
}

static void takes_an_output_as_the_next_input(void) {
  float values[4] = {1, 2, 3, 4};
  const int64_t shape[2] = {2, 2};
  ct_tensor tensor = {CT_FLOAT32, 2, shape, values};
  for (int i = 0; i < 5; ++i) CHECK_OK(ct_run(instance, find_entry(model, "transpose"), &tensor, 1, &tensor, 1));
  CHECK(starts_with_floats(tensor, 1, 3, 2) && values[1] == 2);

  const ct_tensor* last = NULL;
  size_t count = 0;
  CHECK_OK(ct_instance_outputs(instance, &last, &count));
  CHECK_OK(ct_run(instance, find_entry(model, "transpose"), last, count, NULL, 0));
  CHECK_OK(ct_instance_outputs(instance, &last, &count));
  CHECK(count == 1 && starts_with_floats(last[0], 1, 2, 3));
}

static void writes_an_input_unless_it_overlaps_another(void) {
  float values[8] = {1, 2, 3, 4, 10, 20, 30, 40};
  ct_tensor output;
  CHECK_OK(add(values, 4, values + 4, 4, &output));
  CHECK(values[0] == 11 && values[3] == 44 && output.data != values && starts_with_floats(output, 11, 22, 33));
  CHECK_FAILS(add(values, 4, values + 3, 4, &output), CT_BAD_ARGUMENT,
              "writes to the input 'sum', which shares memory with the input 'x'");
  CHECK_FAILS(add(values + 3, 4, values, 4, &output), CT_BAD_ARGUMENT, "shares memory");
  CHECK_OK(add(NULL, 0, NULL, 0, &output));
  CHECK(output.shape[0] == 0);
}

static void names_the_size_that_it_refuses(void) {
  float values[16] = {0};
  ct_tensor outputs[2];
  CHECK_FAILS(add(values, 2, values + 8, 4, outputs), CT_BAD_ARGUMENT,
              "requires sum.shape[0] == x.shape[0], but sum.shape[0] is 2 and x.shape[0] is 4");
  CHECK_FAILS(add(values, 3, values + 8, 3, outputs), CT_BAD_ARGUMENT, "x.shape[0] % 2 == 0, but x.shape[0] is 3");
  CHECK_FAILS(add(values, 6, values + 8, 6, outputs), CT_BAD_ARGUMENT, "six is too many\n  sum: float32 [6]");
  CHECK_FAILS(add(values, 8, values + 8, 8, outputs), CT_BAD_ARGUMENT, "inputs of these sizes\n  sum: float32 [8]");
  CHECK_FAILS(add(values, -2, values + 8, -2, outputs), CT_BAD_ARGUMENT, "dimension 0 must be 0 or more, and is -2");
  CHECK_FAILS(add(values, INT64_MAX, values, 2, outputs), CT_BAD_ARGUMENT, "'sum' is larger than any memory");

  const ct_entry* forward = find_entry(model, NULL);
  const int64_t wide[2] = {1, 5};
  ct_tensor input = {CT_FLOAT32, 2, wide, values};
  CHECK_FAILS(
      ct_run(instance, forward, &input, 1, outputs, 2), CT_BAD_ARGUMENT,
      "the input 'x' must be float32 [1 to 4096, 4], but it is float32 [1, 5]: dimension 1 must be 4, and is 5");
  input.rank = 1;
  CHECK_FAILS(ct_run(instance, forward, &input, 1, outputs, 2), CT_BAD_ARGUMENT, "but it is float32 [1]");
  input = row;
  input.type = 99;
  CHECK_FAILS(ct_run(instance, forward, &input, 1, outputs, 2), CT_BAD_ARGUMENT, "it is the unknown type 99 [1, 4]");
  CHECK_FAILS(ct_run(instance, forward, NULL, 0, outputs, 2), CT_BAD_ARGUMENT, "is 0, but the model takes 1\n  x: ");
  CHECK_FAILS(ct_run(instance, forward, &row, 1, outputs, 1), CT_BAD_ARGUMENT, "outputs is 1, but the model gives 2");
}

static void refuses_bad_pointers_in_a_call(void) {
  const ct_entry* forward = find_entry(model, NULL);
  ct_tensor outputs[2];
  CHECK_FAILS(ct_run(NULL, forward, &row, 1, outputs, 2), CT_BAD_ARGUMENT, "'instance' of ct_run is null");
  CHECK_FAILS(ct_run(instance, NULL, &row, 1, outputs, 2), CT_BAD_ARGUMENT, "'entry'");
  CHECK_FAILS(ct_run(instance, forward, NULL, 1, outputs, 2), CT_BAD_ARGUMENT, "'inputs'");
  CHECK_FAILS(ct_run(instance, forward, &row, 1, NULL, 2), CT_BAD_ARGUMENT, "'outputs'");
  ct_tensor input = {CT_FLOAT32, 2, NULL, unit_row};
  CHECK_FAILS(ct_run(instance, forward, &input, 1, outputs, 2), CT_BAD_ARGUMENT, "the shape of the input 'x' is null");
  input.shape = row_shape;
  input.data = NULL;
  CHECK_FAILS(ct_run(instance, forward, &input, 1, outputs, 2), CT_BAD_ARGUMENT, "the data of the input 'x' is null");
  input.data = (char*)unit_row + 1;
  CHECK_FAILS(ct_run(instance, forward, &input, 1, outputs, 2), CT_BAD_ARGUMENT, "is not aligned to 4 bytes");
  const ct_entry copy = *forward;
  CHECK_FAILS(ct_run(instance, &copy, &row, 1, outputs, 2), CT_BAD_ARGUMENT,
              "does not come from this instance's model");
}

static void refuses_other_null_arguments(void) {
  const ct_entry* entry = NULL;
  const ct_tensor* outputs = NULL;
  size_t count = 0;
  CHECK_FAILS(ct_check_cpu(NULL), CT_BAD_ARGUMENT, "'definition'");
  CHECK_FAILS(ct_model_open(NULL, "model.weights", &model), CT_BAD_ARGUMENT, "'definition'");
  CHECK_FAILS(ct_model_open(model_definition(), NULL, &model), CT_BAD_ARGUMENT, "'weights_path'");
  CHECK_FAILS(ct_model_open(model_definition(), "model.weights", NULL), CT_BAD_ARGUMENT, "'model'");
  CHECK_FAILS(ct_model_open_memory(NULL, &count, 1, &model), CT_BAD_ARGUMENT, "'definition'");
  CHECK_FAILS(ct_model_open_memory(model_definition(), NULL, 1, &model), CT_BAD_ARGUMENT, "'weights'");
  CHECK_FAILS(ct_model_open_memory(model_definition(), &count, 1, NULL), CT_BAD_ARGUMENT, "'model'");
  CHECK_FAILS(ct_model_entry(NULL, NULL, &entry), CT_BAD_ARGUMENT, "'model'");
  CHECK_FAILS(ct_model_entry(model, NULL, NULL), CT_BAD_ARGUMENT, "'entry'");
  CHECK_FAILS(ct_instance_create(NULL, NULL, &instance), CT_BAD_ARGUMENT, "'model'");
  CHECK_FAILS(ct_instance_create(model, NULL, NULL), CT_BAD_ARGUMENT, "'instance'");
  CHECK_FAILS(ct_instance_outputs(NULL, &outputs, &count), CT_BAD_ARGUMENT, "'instance'");
  CHECK_FAILS(ct_instance_outputs(instance, NULL, &count), CT_BAD_ARGUMENT, "'outputs'");
  CHECK_FAILS(ct_instance_outputs(instance, &outputs, NULL), CT_BAD_ARGUMENT, "'output_count'");
  CHECK_FAILS(ct_instance_reset(NULL), CT_BAD_ARGUMENT, "'instance'");
  ct_instance_free(NULL);
  ct_model_free(NULL);
}

static void takes_the_options_of_a_later_header_unless_they_are_set(void) {
  struct {
    ct_options known;
    int64_t later;
  } options = {{sizeof options, 1}, 0};
  ct_instance* other = NULL;
  CHECK_OK(ct_instance_create(model, &options.known, &other));
  ct_instance_free(other);
  other = NULL;
  options.later = 1;
  CHECK_FAILS(ct_instance_create(model, &options.known, &other), CT_UNSUPPORTED, "newer than this library");
  options.known.size = 0;
  CHECK_FAILS(ct_instance_create(model, &options.known, &other), CT_BAD_ARGUMENT, "sizeof(ct_options)");
  options.known = (ct_options){sizeof(ct_options), -1};
  CHECK_FAILS(ct_instance_create(model, &options.known, &other), CT_BAD_ARGUMENT, "must be 0 to 1024, and is -1");
  CHECK(other == NULL);
}

static void an_instance_outlives_its_model(void) {
  ct_tensor outputs[2];
  CHECK_OK(ct_run(instance, find_entry(model, NULL), &row, 1, outputs, 2));
  ct_model_free(model);
  model = NULL;
  CHECK_OK(ct_instance_reset(instance));
  CHECK(starts_with_floats(outputs[0], 101, 205, 309));
}

int main(void) {
  void (*const tests[])(void) = {
      describes_its_entry_points,
      keeps_state_for_each_instance_until_reset,
      reports_a_full_cache_and_keeps_the_last_outputs,
      takes_an_output_as_the_next_input,
      writes_an_input_unless_it_overlaps_another,
      names_the_size_that_it_refuses,
      refuses_bad_pointers_in_a_call,
      refuses_other_null_arguments,
      takes_the_options_of_a_later_header_unless_they_are_set,
      an_instance_outlives_its_model,
  };
  CHECK(ct_error_message()[0] == '\0');
  for (size_t i = 0; i < sizeof tests / sizeof tests[0]; ++i) {
    model = open_model();
    instance = create_instance(model, 2);
    tests[i]();
    ct_instance_free(instance);
    ct_model_free(model);
  }
  return 0;
}
