// The compiled model of this library with its weights. It does not change once it is made.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "aoti/backend.hpp"
#include "model/compiled.hpp"
#include "platform/mapped_file.hpp"

namespace crosstorch::runtime {

class Model {
 public:
  explicit Model(const std::string& weights_path);
  // The memory must outlive the model.
  explicit Model(std::span<const std::byte> weights);

  // `index` is a position in kModel.tensors. The result is null for a state tensor.
  AtenTensorOpaque* weight(std::size_t index) const { return weights_[index].get(); }
  const std::byte* stored_value(const compiled::StoredTensor& tensor) const { return bytes_.data() + tensor.offset; }

 private:
  void create_weights();

  std::unique_ptr<MappedFile> file_;
  std::span<const std::byte> bytes_;
  std::vector<Handle> weights_;
};

}  // namespace crosstorch::runtime
