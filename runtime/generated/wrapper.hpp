// What the generated wrapper.cpp needs. It leaves out torch's model container, which prints and reads the environment.
#pragma once

#include <c10/util/generic_math.h>
#include <torch/csrc/inductor/aoti_runtime/scalar_to_tensor.h>
#include <torch/csrc/inductor/aoti_runtime/utils.h>
#include <torch/csrc/inductor/aoti_torch/generated/c_shim_cpu.h>

#include <array>
#include <cmath>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "model/layer_observer.hpp"

namespace crosstorch::generated {

using namespace torch::aot_inductor;

// Takes over handles without allocating, so that none is lost when memory runs out.
template <size_t Count>
struct Handles : std::array<RAIIAtenTensorHandle, Count> {
  explicit Handles(AtenTensorHandle* handles) {
    for (size_t index = 0; index < Count; ++index) (*this)[index] = RAIIAtenTensorHandle(handles[index]);
  }

  void clear() {
    for (RAIIAtenTensorHandle& handle : *this) handle.reset();
  }
};

inline void check_call(AOTITorchError status) {
  if (status != AOTI_TORCH_SUCCESS) throw std::runtime_error("an operator of the model failed");
}

}  // namespace crosstorch::generated

// torch's definition stores the text of each call in the program.
#undef AOTI_TORCH_ERROR_CODE_CHECK
#define AOTI_TORCH_ERROR_CODE_CHECK(call) crosstorch::generated::check_call(call);
