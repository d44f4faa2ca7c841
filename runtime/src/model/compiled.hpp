// The tables that describe a compiled model. The compiler writes them as constants into tables.cpp.
#pragma once

#include <cstdint>
#include <span>

struct AtenTensorOpaque;

namespace crosstorch::runtime {
struct TrainingFunctions;
extern const TrainingFunctions kTrainingFunctions;
}  // namespace crosstorch::runtime

namespace crosstorch::compiled {

using Sizes = std::span<const std::int64_t>;

// The argument holds the sizes of all dimensions of all of an entry point's inputs, in order.
using SizeTest = bool (*)(const std::int64_t* sizes);

// Both ends are included. They are equal for a fixed size, and `max` is INT64_MAX if there is no limit.
struct Dimension {
  std::int64_t min;
  std::int64_t max;
};

// Each `type` in this file is a value of c10::ScalarType.
struct Input {
  const char* name;
  std::int32_t type;
  std::span<const Dimension> shape;
  bool is_written;  // The model changes it in place.
};

// A weight, or a state tensor with its first value. Its elements lie without gaps in the order of its strides.
struct StoredTensor {
  static constexpr std::uint64_t kAllZero = 0;

  const char* name;
  std::int32_t type;
  Sizes sizes;
  Sizes strides;
  std::uint64_t offset;  // In bytes from the start of the weights file. Only state can be kAllZero.
  std::uint64_t bytes;
  bool is_state;
};

// A relation between sizes that every call must satisfy.
struct Condition {
  SizeTest holds;
  const char* text;                          // As in "x.shape[0] % 4 == 0".
  std::span<const std::int32_t> dimensions;  // The positions in the array of sizes that it reads.
};

// The code for some of the sizes that an entry point accepts.
struct Variant {
  SizeTest accepts;
  // `inputs` holds a handle for each of `tensors` and then one for each input, which must be contiguous. The function
  // takes over those handles, and gives a new one for each output, with any strides. It throws a std::exception if a
  // check in the model or an aoti_torch_* function fails. It is null if the model fails in Python for these sizes.
  void (*run)(AtenTensorOpaque** inputs, AtenTensorOpaque** outputs);
  std::span<const std::int32_t> tensors;  // Positions in Model::tensors.
  const char* refusal;                    // Why the model fails, if `run` is null.
};

// A call is checked in this order: the inputs' count, types, ranks and ranges; each condition; and the variants, of
// which the first that accepts the sizes decides. If none does, the call is refused.
struct Entry {
  const char* name;
  std::span<const Input> inputs;
  std::span<const std::int32_t> output_types;
  std::span<const Condition> conditions;
  std::span<const Variant> variants;
};

// The start of a weights file, in little-endian order. Each tensor starts at a multiple of 64 bytes, and at least 64
// bytes follow the last one.
struct WeightsHeader {
  static constexpr std::uint64_t kFormat = 1;

  char magic[16];  // "crosstorch model", without a terminator.
  std::uint64_t format;
  std::uint64_t size;       // Of the whole file.
  std::uint8_t digest[32];  // A SHA-256 over each tensor's description and own SHA-256.
};

// A name under which a state tensor is saved. Tied tensors have several.
struct SavedName {
  const char* name;
  std::int32_t tensor;  // A position in Model::tensors.
  bool is_in_weights;   // Otherwise only a checkpoint has it.
};

// A tensor of state_dict that does not train.
struct FrozenTensor {
  const char* name;
  std::uint32_t checksum;  // The Adler-32 of its elements in row-major order.
};

// A parameter with its gradient and the optimiser's moments, all in the same order in memory.
struct TrainedArrays {
  std::int64_t count;
  float* values;
  const float* gradient;
  float* mean;    // Null for an optimiser without moments.
  float* square;  // Likewise.
};

struct Training {
  // Only this refers to the code that trains, so the linker leaves that out of other models.
  const runtime::TrainingFunctions* functions;
  // Its last input is the int64 array {examples, seed, steps so far}. It gives the loss, and then a flat gradient for
  // each of `parameters`. If it has a fixed batch size, it ignores the rows after the first `examples`.
  Entry step;
  const char* loss;
  const char* optimizer;
  // `step` counts from 1. It returns false, and changes nothing, if a result might not be finite.
  bool (*update)(std::span<const TrainedArrays> parameters, double learning_rate, std::int64_t step);
  bool has_moments;
  std::int64_t batch_size;
  std::int64_t smallest_batch;
  std::int64_t class_count;
  std::span<const std::int32_t> parameters;  // Positions in Model::tensors.
  std::span<const std::int32_t> written;     // The tensors that the step itself changes.
  std::span<const SavedName> names;
  std::span<const FrozenTensor> frozen;
};

struct Model {
  std::span<const Entry> entries;
  std::span<const StoredTensor> tensors;
  WeightsHeader weights;
  const Training* training = nullptr;
};

extern const Model kModel;

}  // namespace crosstorch::compiled
