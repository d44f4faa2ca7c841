// A whole file in read-only memory.
#pragma once

#include <cstddef>
#include <span>
#include <string>

namespace crosstorch::runtime {

class MappedFile {
 public:
  // Throws Error if the file cannot be read or mapped.
  explicit MappedFile(const std::string& path);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  std::span<const std::byte> bytes() const { return {static_cast<const std::byte*>(start_), size_}; }

 private:
  void* start_ = nullptr;
  std::size_t size_ = 0;
};

}  // namespace crosstorch::runtime
