// The function that crosstorch_add_model declares. The build defines CROSSTORCH_FUNCTION as its name.
#include <ATen/core/Tensor.h>
#include <ATen/ops/zeros.h>
#include <c10/core/GradMode.h>

#include <mutex>

#include "base/error.hpp"
#include "embedded.hpp"
#include "executor.hpp"
#include "model/input_check.hpp"
#include "model/instance.hpp"
#include "platform/cpu_features.hpp"

namespace crosstorch::runtime {
namespace {

using Tensors = std::vector<at::Tensor>;

void require_dense_cpu_tensors(const Tensors& inputs) {
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i].defined() && inputs[i].is_cpu() && inputs[i].layout() == at::kStrided && !inputs[i].is_nested())
      continue;
    throw Error(Cause::kBadArgument, "input " + std::to_string(i) + " is not a dense tensor on the CPU");
  }
}

// The elements of `marks` that stand for the bytes of `tensor`, if `marks` has one for each byte of the storage.
at::Tensor marks_of(const at::Tensor& marks, const at::Tensor& tensor) {
  std::vector<std::int64_t> sizes = tensor.sizes().vec();
  std::vector<std::int64_t> strides = tensor.strides().vec();
  for (std::int64_t& stride : strides) stride *= tensor.element_size();
  sizes.push_back(tensor.element_size());
  strides.push_back(1);
  return marks.as_strided(sizes, strides, tensor.storage_offset() * tensor.element_size());
}

// Two views of one storage may lie between each other's elements, and share none.
bool share_elements(const at::Tensor& first, const at::Tensor& second) {
  if (!first.is_alias_of(second)) return false;
  const at::Tensor marks = at::zeros({static_cast<std::int64_t>(first.storage().nbytes())}, at::kBool);
  marks_of(marks, first).fill_(true);
  return marks_of(marks, second).any().item<bool>();
}

// check_inputs() sees only the copy of an input that is not contiguous, so overlaps with such an input are found here.
void check_overlaps_with_copies(const compiled::Entry& entry, const Tensors& inputs, const Tensors& passed) {
  if (inputs.size() != entry.inputs.size()) return;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    for (std::size_t j = 0; entry.inputs[i].is_written && j < inputs.size(); ++j) {
      if (j == i || (passed[i].is_same(inputs[i]) && passed[j].is_same(inputs[j]))) continue;
      if (share_elements(inputs[i], inputs[j])) refuse_overlap(entry.inputs[i], entry.inputs[j]);
    }
  }
}

Tensors run_instance(Instance& instance, const Tensors& inputs) {
  const compiled::Entry& entry = compiled::kModel.entries.front();
  require_dense_cpu_tensors(inputs);
  Tensors passed;
  std::vector<ct_tensor> views;
  for (const at::Tensor& input : inputs) {
    const at::Tensor& tensor = passed.emplace_back(input.resolve_conj().resolve_neg().contiguous());
    views.push_back(
        {static_cast<ct_type>(tensor.scalar_type()), tensor.sizes().size(), tensor.sizes().data(), tensor.data_ptr()});
  }
  check_overlaps_with_copies(entry, inputs, passed);
  Tensors outputs;
  for (const Handle& output : instance.run(entry, views))
    outputs.push_back(*reinterpret_cast<at::Tensor*>(output.get()));
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (entry.inputs[i].is_written && !passed[i].is_same(inputs[i])) inputs[i].copy_(passed[i]);
  }
  return outputs;
}

[[gnu::noinline]] Tensors call_model(const Tensors& inputs) try {
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  const c10::AutoGradMode no_gradients(false);
  // It is never destroyed, so that a thread or another static object may still call the model while the program ends.
  static auto* const instance =
      new Instance(std::make_shared<Model>(embedded_file()), std::make_unique<LibtorchExecutor>());
  return run_instance(*instance, inputs);
} catch (const std::bad_alloc&) {
  throw;
} catch (const c10::Error& error) {
  throw std::runtime_error(error.what_without_backtrace());
} catch (const std::exception& error) {
  throw std::runtime_error(error.what());
}

}  // namespace
}  // namespace crosstorch::runtime

namespace crosstorch::models {

// NOLINTNEXTLINE(misc-use-internal-linkage): function.hpp.in declares it.
[[gnu::visibility("default")]] CROSSTORCH_ANY_CPU std::vector<at::Tensor> CROSSTORCH_FUNCTION(
    const std::vector<at::Tensor>& inputs) {
  // Asking the CPU is slow in a virtual machine, so it is asked once.
  thread_local bool is_checked = false;
  char message[512];
  if (!is_checked && !runtime::cpu_is_sufficient(message, sizeof message)) throw std::runtime_error(message);
  is_checked = true;
  return runtime::call_model(inputs);
}

}  // namespace crosstorch::models
