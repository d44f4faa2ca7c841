// The command line of train.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace crosstorch::train {

inline constexpr const char* kUsage =
    "usage: train [options] -o FILE.safetensors INPUT.npy... TARGETS.npy\n"
    "Trains the model on the examples in the files, and writes the trained tensors under their state_dict names.\n"
    "  --epochs N            the passes over the examples (default: 1)\n"
    "  --lr X                the learning rate (default: 0.001)\n"
    "  --seed N              the seed of the order and of dropout (default: 0)\n"
    "  --no-shuffle          take the examples in the order of the files\n"
    "  --batch-size N        (default: the size that the model was exported with)\n"
    "  --weights FILE        start from the weights in this safetensors file\n"
    "  --resume              continue from FILE.safetensors.checkpoint if it exists, with the settings that it has\n"
    "  --checkpoint-steps N  write that checkpoint every N steps (default: every 30 seconds)\n"
    "  --threads N           the number of threads (default: OMP_NUM_THREADS, or all the cores that it may use)\n"
    "  --profile             then print the median time of each operator\n"
    "  --json                print {\"losses\": [...]}, with one number for each step\n";

struct Options {
  std::string checkpoint() const { return output + ".checkpoint"; }

  std::string output;
  std::optional<int> epochs;
  std::optional<double> learning_rate;
  std::optional<std::uint64_t> seed;
  std::optional<bool> shuffles;
  std::optional<std::int64_t> batch_size;
  std::optional<std::string> weights;
  bool resumes = false;
  int checkpoint_steps = 0;
  int threads = 0;
  bool profile = false;
  bool json = false;
  bool help = false;
  std::vector<std::string> files;
};

// Also reads OMP_NUM_THREADS. Throws BadInput.
Options parse_options(const std::vector<std::string>& words);

}  // namespace crosstorch::train
