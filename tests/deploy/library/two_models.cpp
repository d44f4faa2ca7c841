// Runs two models from the threads of the program's own OpenMP library, beside its own C++ library.
#include <omp.h>

#include <iostream>
#include <stdexcept>
#include <string>
#include <vector>

#include "model.h"
#include "other.h"

namespace {

void require(ct_status status) {
  if (status != CT_OK) throw std::runtime_error(ct_error_message());
}

// Returns the bytes of the first output, or the message of a failure.
std::string call(const ct_definition* definition, const char* weights, const std::vector<ct_tensor>& inputs) {
  ct_model* model = nullptr;
  ct_instance* instance = nullptr;
  std::string result;
  try {
    const ct_entry* entry = nullptr;
    const ct_options options = {sizeof options, 2};
    ct_tensor output;
    require(ct_model_open(definition, weights, &model));
    require(ct_model_entry(model, nullptr, &entry));
    require(ct_instance_create(model, &options, &instance));
    require(ct_run(instance, entry, inputs.data(), inputs.size(), &output, 1));
    result.assign(static_cast<const char*>(output.data), ct_type_size(output.type));
  } catch (const std::runtime_error& error) {
    result = error.what();
  }
  ct_instance_free(instance);
  ct_model_free(model);
  return result;
}

}  // namespace

int main() {
  float row[] = {1, 2, 3, 4};
  uint16_t bfloats[] = {0, 0x3f80, 0, 0};
  int64_t indices[] = {1, 0};
  int64_t bad_indices[] = {1, 9};
  const int64_t shape[] = {1, 4};
  const int64_t two = 2;
  const ct_tensor values = {CT_BFLOAT16, 1, &shape[1], bfloats};
  const float thirty = 30;
  int right = 0;
#pragma omp parallel num_threads(3) reduction(+ : right)
  {
    const bool scores = call(model_definition(), MODEL_WEIGHTS, {{CT_FLOAT32, 2, shape, row}}) ==
                        std::string(reinterpret_cast<const char*>(&thirty), sizeof thirty);
    const bool picks =
        call(other_definition(), OTHER_WEIGHTS, {values, {CT_INT64, 1, &two, indices}}) == std::string{0, 0x40};
    right += scores && picks && omp_get_num_threads() == 3 ? 1 : 0;
  }
  std::cout << right << " threads are right\n"
            << call(other_definition(), OTHER_WEIGHTS, {values, {CT_INT64, 1, &two, bad_indices}}) << '\n'
            << call(model_definition(), OTHER_WEIGHTS, {}) << '\n';
}
