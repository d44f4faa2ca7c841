// The threads of infer with libtorch. They are a setting of the whole process, so crosstorch_add_model leaves them
// alone.
#include <ATen/Parallel.h>

#include <algorithm>

#include "executor.hpp"
#include "platform/cores.hpp"

// A libtorch without OpenMP has neither function, and GCC's OpenMP library lacks the second.
extern "C" [[gnu::weak]] void omp_set_num_threads(int count);
extern "C" [[gnu::weak]] void kmp_set_blocktime(int milliseconds);

namespace crosstorch::runtime {

std::unique_ptr<Executor> Executor::create(int threads) {
  const int count = threads > 0 ? threads : std::min(at::get_num_threads(), usable_cores());
  at::set_num_threads(count);
  // The generated code may use another OpenMP library than libtorch does.
  if (&omp_set_num_threads != nullptr) omp_set_num_threads(count);
  // By default an idle thread spins for 200 ms, which takes the time from a core that another program is using.
  if (&kmp_set_blocktime != nullptr) kmp_set_blocktime(1);
  return std::make_unique<LibtorchExecutor>();
}

}  // namespace crosstorch::runtime
