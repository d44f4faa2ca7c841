// One side of a comparison: the runtime or libtorch, with the seeded choices and the results of one case.
#pragma once

#include <torch/csrc/inductor/aoti_torch/generated/c_shim_cpu.h>

#include <algorithm>
#include <array>
#include <functional>
#include <memory>
#include <random>
#include <vector>

using Handle = AtenTensorHandle;
using Sizes = std::vector<int64_t>;

// The side's version of a function that both define.
#define FUNCTION(side, name) (side).choose(#name, &(name))
// Calls that function, and throws if it fails.
#define CALL(side, name, ...) require_success(#name, FUNCTION(side, name)(__VA_ARGS__))
// Calls a function that only libtorch defines.
#define CALL_TORCH(name, ...) \
  require_success(#name, reinterpret_cast<decltype(&(name))>(torch_symbol(#name))(__VA_ARGS__))

void open_libtorch(const char* path);
void* torch_symbol(const char* name);
void require_success(const char* name, int32_t status);

// Calls an operator of libtorch that has no C function. After one tensor, it may take Booleans, integers and 0 for
// None.
template <size_t Results>
std::array<Handle, Results> call_torch_operator(const char* name, Handle input, std::vector<uint64_t> stack) {
  CALL_TORCH(aoti_torch_new_tensor_handle, input, &input);
  stack.insert(stack.begin(), reinterpret_cast<uintptr_t>(input));
  stack.resize(std::max(stack.size(), Results));
  CALL_TORCH(aoti_torch_call_dispatcher, name, "", stack.data());
  std::array<Handle, Results> results{};
  // NOLINTNEXTLINE(performance-no-int-to-ptr): that function passes handles as integers.
  for (size_t index = 0; index < Results; ++index) results[index] = reinterpret_cast<Handle>(stack[index]);
  return results;
}

class Side {
 public:
  Side(bool is_runtime, unsigned seed)
      : is_runtime(is_runtime), random_(seed), delete_(FUNCTION(*this, aoti_torch_delete_tensor_object)) {}
  Side(const Side&) = delete;
  Side& operator=(const Side&) = delete;
  ~Side();

  template <typename Function>
  Function choose(const char* name, Function own) const {
    return is_runtime ? own : reinterpret_cast<Function>(torch_symbol(name));
  }

  // The standard distributions differ between libraries, and a seed must give the same case on every target.
  int64_t between(int64_t least, int64_t most) { return least + static_cast<int64_t>(random_() % (most - least + 1)); }
  bool either() { return between(0, 1) == 1; }
  Sizes pair(int64_t least, int64_t most) { return {between(least, most), between(least, most)}; }
  // Strides in any order of the dimensions, with or without gaps.
  Sizes any_strides(const Sizes& sizes);
  // Random float32 values with any strides, in the side's own memory or in an input's.
  Handle tensor(const Sizes& sizes);
  // The same, but the runtime's tensor may also be a weight or state, so it must not be changed.
  Handle operand(const Sizes& sizes);
  // The same in a weight's memory. As with an input, a page that cannot be read follows the readable bytes.
  Handle weight(const Sizes& sizes);
  // A contiguous tensor whose values are not set.
  Handle empty(const Sizes& sizes, int32_t type = aoti_torch_dtype_float32());
  // A contiguous copy, broadcast to these sizes.
  Handle expanded(Handle tensor, const Sizes& sizes);
  // A copy of this type, with any strides.
  Handle strided_copy(Handle tensor, int32_t type);
  // Sometimes puts NaN or an infinity into a few elements.
  Handle with_special_values(Handle tensor);
  // Deletes the tensor with the side.
  Handle keep(Handle tensor) { return tensors_.emplace_back(tensor); }

  Sizes sizes(Handle tensor) const;
  Sizes strides(Handle tensor) const;
  void* data(Handle tensor) const;
  // Calls `visit` for each element of a float32 tensor, in the order of the indices.
  void for_each(Handle tensor, const std::function<void(float&)>& visit) const;

  void record(double value) { results.push_back(value); }
  void record(const Sizes& values) { results.insert(results.end(), values.begin(), values.end()); }
  // Records the sizes and the values.
  void record(Handle tensor);
  // The same for a result of any type, which it also keeps.
  void record_new(Handle result);

  const bool is_runtime;
  std::vector<double> results;

 private:
  Handle input(const Sizes& sizes);
  char* before_unreadable_page(size_t bytes);
  Handle filled(Handle tensor);

  std::mt19937_64 random_;
  int32_t (*delete_)(Handle);
  std::vector<Handle> tensors_;
  std::vector<std::shared_ptr<void>> mappings_;
};

// The relative difference that float32 arithmetic in another order may cause.
constexpr double kTolerance = 2e-5;

// Runs the case on both sides with each seed below `count`, and prints whether they recorded the same results.
// The environment variable MORE_SEEDS multiplies the count.
void compare(const char* name, unsigned count, const std::function<void(Side&)>& run_case, double tolerance = 0);
