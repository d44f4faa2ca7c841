// The files of a data set, checked against the model and cut into batches.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "example_file.hpp"

namespace crosstorch::train {

class DataSet {
 public:
  // Throws BadInput for a count, a shape, a type or a target that does not fit.
  DataSet(const ct_training& training, const std::vector<std::string>& paths);

  std::int64_t count() const { return columns_[0].file.count(); }
  // A hash of some examples, which tells one data set from another.
  std::uint64_t fingerprint() const;
  std::vector<infer::Array> batch(std::span<const std::int64_t> examples) const;

 private:
  struct Column {
    ExampleFile file;
    ct_type type;
    std::vector<std::int64_t> shape;  // The file's, with as many dimensions as the model takes.
  };

  std::vector<Column> columns_;
};

}  // namespace crosstorch::train
