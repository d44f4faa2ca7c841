// The settings and the position of a run. They decide which examples each step takes.
#pragma once

#include <string>
#include <vector>

#include "data_set.hpp"
#include "options.hpp"

namespace crosstorch::train {

struct Plan {
  // Throws BadInput if the batch size does not suit the model or the data.
  static Plan start(const Options& options, const ct_training& training, const DataSet& data);
  // Takes the settings from a checkpoint's note, and the epochs and the rate from the options if they have them. Throws
  // BadInput if the data or another option differs.
  static Plan resume(const std::string& note, const Options& options, const ct_training& training, const DataSet& data);

  // The note of a checkpoint. Later releases must read it, and must give the same order() for it.
  std::string note() const;
  std::vector<std::int64_t> order(std::int64_t epoch) const;
  // The examples of a last batch that is smaller than the model takes.
  std::int64_t left_out() const { return examples % batch_size < smallest_batch ? examples % batch_size : 0; }
  std::int64_t steps_per_epoch() const { return (examples - left_out() + batch_size - 1) / batch_size; }
  std::int64_t total_steps() const { return epochs * steps_per_epoch(); }

  std::int64_t steps;  // So far.
  std::int64_t epochs;
  double learning_rate;
  std::uint64_t seed;
  bool shuffles;
  std::int64_t batch_size;
  std::int64_t smallest_batch;
  std::int64_t examples;
  std::uint64_t fingerprint;
};

}  // namespace crosstorch::train
