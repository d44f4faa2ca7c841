// What the generated kernels.cpp needs beside torch's own headers.
#pragma once

#include <atomic>
#include <exception>

namespace crosstorch::generated {

// Carries the first exception of a parallel region to the thread that started it.
class FirstFailure {
 public:
  bool happened() const { return happened_.load(std::memory_order_relaxed); }

  // Call it in a catch block.
  void record() noexcept {
    if (!happened_.exchange(true)) error_ = std::current_exception();
  }

  // Call it after the region.
  void rethrow() const {
    if (happened()) std::rethrow_exception(error_);
  }

 private:
  std::atomic<bool> happened_ = false;
  std::exception_ptr error_;
};

}  // namespace crosstorch::generated
