// A .npy file whose first dimension counts examples. It may be larger than the memory and the address space.
#pragma once

#include <cstdio>
#include <memory>
#include <string>

#include "../infer/npy.hpp"

namespace crosstorch::train {

class ExampleFile {
 public:
  // Throws BadInput.
  explicit ExampleFile(std::string path);

  const std::string& path() const { return path_; }
  ct_type type() const { return layout_.type; }
  const std::vector<std::int64_t>& shape() const { return layout_.shape; }
  std::int64_t count() const { return layout_.shape[0]; }
  std::size_t example_bytes() const { return example_bytes_; }

  // Gives the example's elements in C order and little-endian.
  void read(std::int64_t example, unsigned char* elements) const;

 private:
  [[noreturn]] void refuse(const std::string& reason) const;
  void read_bytes(std::uint64_t offset, void* bytes, std::size_t count) const;
  void map_whole_file(std::uint64_t size);
  void gather(std::int64_t example, unsigned char* elements) const;

  std::string path_;
  std::shared_ptr<std::FILE> file_;
  infer::NpyLayout layout_{};
  std::size_t example_bytes_ = 0;
  // In Fortran order an example is spread over the whole file, which is therefore mapped.
  std::shared_ptr<void> mapping_;
};

}  // namespace crosstorch::train
