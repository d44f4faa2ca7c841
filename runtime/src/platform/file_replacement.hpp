// Writing a file so that a crash or a loss of power leaves either the old one or the whole new one.
#pragma once

#include <cstddef>
#include <span>
#include <string>

namespace crosstorch::runtime {

// Each function throws Error if the system refuses. Without commit(), the old file stays.
class FileReplacement {
 public:
  explicit FileReplacement(std::string path);
  FileReplacement(const FileReplacement&) = delete;
  FileReplacement& operator=(const FileReplacement&) = delete;
  ~FileReplacement();

  void append(std::span<const std::byte> bytes);
  void commit();

 private:
  [[noreturn]] void fail() const;
  bool lock_draft();

  std::string path_;
  std::string folder_;  // It ends with a slash.
  // The name is always the same, so that the next write reuses what a killed process has left.
  std::string draft_;
  int descriptor_ = -1;
  bool is_committed_ = false;
};

}  // namespace crosstorch::runtime
