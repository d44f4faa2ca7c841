// The safetensors format: the length of a JSON header, that header, and the tensors' elements in row-major order.
#pragma once

#include <cstddef>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "model/compiled.hpp"
#include "platform/mapped_file.hpp"

namespace crosstorch::runtime {

using Metadata = std::map<std::string, std::string>;

// Memory with the type, sizes and strides of one of the model's tensors.
struct NamedTensor {
  std::string name;
  const compiled::StoredTensor* layout;
  std::byte* data;
};

// As in "F32", or empty if the format lacks the type.
std::string safetensors_type(std::int32_t type);

// Replaces the file in one step, after it is on the disk.
void write_safetensors(const std::string& path, const Metadata& metadata, std::vector<NamedTensor> tensors);

// The opposite of what write_safetensors does with a tensor. The sizes must agree.
void copy_from_row_major(std::span<const std::byte> source, const NamedTensor& tensor);

struct SafetensorsFile {
  struct Tensor {
    std::string type;
    std::vector<std::int64_t> shape;
    std::span<const std::byte> bytes;
  };

  // Throws Error if the file is unreadable or damaged.
  explicit SafetensorsFile(const std::string& path);

  MappedFile file;
  Metadata metadata;
  std::map<std::string, Tensor> tensors;
};

}  // namespace crosstorch::runtime
