// Reading files, and writing results without losing anything.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "array.hpp"

namespace crosstorch::infer {

// Writes to standard output, and throws if that fails.
void print(const std::string& text);

// Creates each folder that comes before a slash in the path.
void create_folders(const std::string& path);

// Reads a file or a pipe, up to `limit` bytes. Throws BadInput.
std::string read_file(const std::string& path, std::size_t limit = SIZE_MAX);

// Files that appear in a folder together: until commit(), they have temporary names and the older files are untouched.
// They replace only .npy files that infer wrote, and none of `inputs`.
class OutputFiles {
 public:
  OutputFiles(std::string folder, std::vector<std::string> inputs);
  OutputFiles(const OutputFiles&) = delete;
  OutputFiles& operator=(const OutputFiles&) = delete;
  ~OutputFiles();

  // Returns a line for the user, as in "out/0.npy: float32 [1, 5]".
  std::string add_tensor(const std::string& name, const ct_tensor& tensor);
  void add_text(const std::string& name, std::string_view text);
  void commit();

 private:
  struct Staged {
    std::string temporary;
    std::string path;
  };

  void require_replaceable(const std::string& path) const;
  void stage(const std::string& name, std::string_view head, std::string_view body);

  std::string folder_;  // It ends with a slash.
  std::vector<std::string> inputs_;
  std::vector<Staged> staged_;
};

}  // namespace crosstorch::infer
