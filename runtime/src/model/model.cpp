#include "model/model.hpp"

#include "base/error.hpp"
#include "model/weights.hpp"

namespace crosstorch::runtime {

Model::Model(const std::string& weights_path)
    : file_(std::make_unique<MappedFile>(weights_path)), bytes_(file_->bytes()) {
  check_weights(bytes_, compiled::kModel.weights, weights_path);
  create_weights();
}

Model::Model(std::span<const std::byte> weights) : bytes_(weights) {
  require(reinterpret_cast<std::uintptr_t>(weights.data()) % 16 == 0,
          "the weights in memory are not aligned to 16 bytes\n  help: put them into memory from posix_memalign or mmap",
          Cause::kBadArgument);
  check_weights(bytes_, compiled::kModel.weights, "the given memory");
  create_weights();
}

void Model::create_weights() {
  weights_.reserve(compiled::kModel.tensors.size());
  for (const compiled::StoredTensor& tensor : compiled::kModel.tensors) {
    const TensorLayout layout{tensor.type, tensor.sizes, tensor.strides};
    weights_.push_back(tensor.is_state ? nullptr : weight_tensor(stored_value(tensor), layout, file_ != nullptr));
  }
}

}  // namespace crosstorch::runtime
