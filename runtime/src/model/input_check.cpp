#include "model/input_check.hpp"

#include <algorithm>
#include <string>
#include <vector>

#include "base/element_type.hpp"
#include "base/error.hpp"

namespace crosstorch::runtime {
namespace {

static_assert(CT_UINT8 == type_uint8 && CT_INT8 == type_int8 && CT_INT16 == type_int16 && CT_INT32 == type_int32 &&
              CT_INT64 == type_int64 && CT_FLOAT16 == type_float16 && CT_FLOAT32 == type_float32 &&
              CT_FLOAT64 == type_float64 && CT_COMPLEX64 == type_complex64 && CT_COMPLEX128 == type_complex128 &&
              CT_BOOL == type_bool && CT_BFLOAT16 == type_bfloat16 && CT_UINT16 == type_uint16 &&
              CT_UINT32 == type_uint32 && CT_UINT64 == type_uint64);

// No tensor of torch has more dimensions.
constexpr std::size_t kLargestRank = 64;

[[noreturn]] void refuse_call(const std::string& message) { throw Error(Cause::kBadArgument, message); }

std::string the_input(const compiled::Input& input) { return std::string("the input '") + input.name + "'"; }

std::string describe_type(std::int32_t code) {
  const ElementType* type = find_element_type(code);
  return type != nullptr ? type->name : "the unknown type " + std::to_string(code);
}

std::string describe_range(const compiled::Dimension& dimension) {
  std::string lowest = std::to_string(dimension.min);
  if (dimension.max == dimension.min) return lowest;
  return lowest + (dimension.max == INT64_MAX ? " or more" : " to " + std::to_string(dimension.max));
}

// As in "float32 [1 to 8, 3]".
std::string describe(const compiled::Input& input) {
  std::string shape;
  for (const compiled::Dimension& dimension : input.shape)
    shape += (shape.empty() ? "" : ", ") + describe_range(dimension);
  return describe_type(input.type) + " [" + shape + "]";
}

std::string describe(const ct_tensor& tensor) {
  std::string shape;
  for (std::size_t i = 0; i < tensor.rank; ++i) shape += (i == 0 ? "" : ", ") + std::to_string(tensor.shape[i]);
  return describe_type(tensor.type) + " [" + shape + "]";
}

void check_type_and_shape(const compiled::Input& input, const ct_tensor& tensor) {
  if (tensor.rank > kLargestRank) refuse_call(the_input(input) + " has " + std::to_string(tensor.rank) + " dimensions");
  if (tensor.rank > 0 && tensor.shape == nullptr) refuse_call("the shape of " + the_input(input) + " is null");
  auto mismatch = [&] { return the_input(input) + " must be " + describe(input) + ", but it is " + describe(tensor); };
  if (tensor.type != input.type || tensor.rank != input.shape.size()) refuse_call(mismatch());
  for (std::size_t i = 0; i < tensor.rank; ++i) {
    if (tensor.shape[i] >= input.shape[i].min && tensor.shape[i] <= input.shape[i].max) continue;
    refuse_call(mismatch() + ": dimension " + std::to_string(i) + " must be " + describe_range(input.shape[i]) +
                ", and is " + std::to_string(tensor.shape[i]));
  }
}

// The strides of an empty tensor must not overflow either, so a size of 0 counts as 1 in that check.
std::size_t bytes_of(const compiled::Input& input, const ct_tensor& tensor) {
  std::ptrdiff_t bytes = find_element_type(tensor.type)->size;
  bool is_empty = false;
  for (const std::int64_t size : std::span(tensor.shape, tensor.rank)) {
    is_empty = is_empty || size == 0;
    if (size == 0) continue;
    if (size > PTRDIFF_MAX / bytes)
      refuse_call(the_input(input) + " is larger than any memory: it is " + describe(tensor));
    bytes *= static_cast<std::ptrdiff_t>(size);
  }
  return is_empty ? 0 : bytes;
}

void check_memory(const compiled::Input& input, const ct_tensor& tensor) {
  if (bytes_of(input, tensor) == 0) return;
  if (tensor.data == nullptr) refuse_call("the data of " + the_input(input) + " is null");
  const bool is_complex = tensor.type == type_complex64 || tensor.type == type_complex128;
  const std::size_t alignment = find_element_type(tensor.type)->size / (is_complex ? 2 : 1);
  if (reinterpret_cast<std::uintptr_t>(tensor.data) % alignment != 0) {
    refuse_call("the data of " + the_input(input) + " is not aligned to " + std::to_string(alignment) + " bytes");
  }
}

// The generated code takes its inputs for separate memory, so it would not see a write through another input.
void check_overlaps(const compiled::Entry& entry, std::span<const ct_tensor> inputs) {
  auto start = [&](std::size_t i) { return reinterpret_cast<std::uintptr_t>(inputs[i].data); };
  auto end = [&](std::size_t i) { return start(i) + bytes_of(entry.inputs[i], inputs[i]); };
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    for (std::size_t j = 0; entry.inputs[i].is_written && j < inputs.size(); ++j) {
      if (j != i && std::max(start(i), start(j)) < std::min(end(i), end(j)))
        refuse_overlap(entry.inputs[i], entry.inputs[j]);
    }
  }
}

// As in "x.shape[0] is 6", for a position in the array of all sizes.
std::string describe_size(const compiled::Entry& entry, std::span<const std::int64_t> sizes, std::size_t position) {
  const compiled::Input* input = entry.inputs.data();
  std::size_t dimension = position;
  for (; dimension >= input->shape.size(); ++input) dimension -= input->shape.size();
  return input->name + (".shape[" + std::to_string(dimension)) + "] is " + std::to_string(sizes[position]);
}

void check_condition(const compiled::Entry& entry, const compiled::Condition& condition,
                     std::span<const std::int64_t> sizes) {
  if (condition.holds(sizes.data())) return;
  std::string found;
  for (const std::int32_t position : condition.dimensions)
    found += (found.empty() ? ", but " : " and ") + describe_size(entry, sizes, position);
  refuse_call(std::string("the model requires ") + condition.text + found);
}

[[noreturn]] void refuse_sizes(const compiled::Entry& entry, std::span<const ct_tensor> inputs, const char* reason) {
  std::string message = "the model does not take inputs of these sizes";
  if (reason != nullptr) message += std::string(": ") + reason;
  for (std::size_t i = 0; i < inputs.size(); ++i)
    message += std::string("\n  ") + entry.inputs[i].name + ": " + describe(inputs[i]);
  refuse_call(message);
}

}  // namespace

void check_input_count(std::span<const compiled::Input> inputs, std::size_t count) {
  if (count == inputs.size()) return;
  std::string message =
      "the number of inputs is " + std::to_string(count) + ", but the model takes " + std::to_string(inputs.size());
  for (const compiled::Input& input : inputs) message += std::string("\n  ") + input.name + ": " + describe(input);
  refuse_call(message);
}

void check_input(const compiled::Input& input, const ct_tensor& tensor) {
  check_type_and_shape(input, tensor);
  check_memory(input, tensor);
}

const compiled::Variant& check_inputs(const compiled::Entry& entry, std::span<const ct_tensor> inputs) {
  check_input_count(entry.inputs, inputs.size());
  std::vector<std::int64_t> sizes;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    check_input(entry.inputs[i], inputs[i]);
    sizes.insert(sizes.end(), inputs[i].shape, inputs[i].shape + inputs[i].rank);
  }
  check_overlaps(entry, inputs);
  for (const compiled::Condition& condition : entry.conditions) check_condition(entry, condition, sizes);
  for (const compiled::Variant& variant : entry.variants) {
    if (!variant.accepts(sizes.data())) continue;
    if (variant.run == nullptr) refuse_sizes(entry, inputs, variant.refusal);
    return variant;
  }
  refuse_sizes(entry, inputs, nullptr);
}

void refuse_overlap(const compiled::Input& written, const compiled::Input& other) {
  refuse_call("the model writes to " + the_input(written) + ", which shares memory with " + the_input(other) +
              "\n  help: pass a copy of one of them");
}

}  // namespace crosstorch::runtime
