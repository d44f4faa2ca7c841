// Runs a model's work with libtorch's threads, as the program has set them.
#pragma once

#include "aoti/backend.hpp"

namespace crosstorch::runtime {

class LibtorchExecutor : public Executor {
 public:
  void run(const std::function<void()>& work) override;
};

}  // namespace crosstorch::runtime
