// How an aoti_torch_* function fails: it records the cause for Executor::run, and returns AOTInductor's status.
#pragma once

#include <cstdint>
#include <exception>

#include "parallel/context.hpp"
#include "tensor/tensor.hpp"

namespace crosstorch::runtime {

// Runs the body of a function, and returns its status.
template <typename Body>
int32_t guarded(const Body& body) noexcept {
  try {
    body();
    return 0;
  } catch (...) {
    if (Context* context = current_context()) context->failure = std::current_exception();
    return 1;
  }
}

// Gives the caller a new handle of the tensor that `make` returns.
template <typename Make>
int32_t give_new(Tensor** result, const Make& make) {
  return guarded([&] { *result = new Tensor(make()); });
}

// Null outside Executor::run.
inline BufferPool* current_pool() { return current_context() == nullptr ? nullptr : current_context()->pool(); }

}  // namespace crosstorch::runtime
