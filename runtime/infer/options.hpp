// The command line of infer. docs/deploy.md describes it.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace crosstorch::infer {

inline constexpr const char* kUsage =
    "usage: infer [-o FOLDER] [--entry ENTRY] [--weights FILE] [--threads N] [--repeat N] [--profile] INPUT...\n"
    "Runs the model and writes its outputs to FOLDER/0.npy, 1.npy and so on (default: the current folder).\n"
    "An INPUT is a .npy file, or a JPEG or PNG file where the model takes a uint8 image.\n"
    "  --entry ENTRY   the entry point to run (default: the first)\n"
    "  --weights FILE  a safetensors file with trained weights, for a model that was deployed with --train\n"
    "  --threads N     the number of threads (default: OMP_NUM_THREADS, or all the cores that it may use)\n"
    "  --repeat N      then run the model N more times, and print the median time\n"
    "  --profile       also print the median time of each layer (default: --repeat 5)\n"
    "  --calls FOLDER  instead, make the calls that FOLDER/calls.txt lists, as the check of crosstorch deploy does\n";

struct Options {
  std::string folder = ".";
  std::optional<std::string> entry;
  std::optional<std::string> calls;
  std::optional<std::string> weights;
  int threads = 0;
  int repeat = 0;
  bool profile = false;
  bool help = false;
  std::vector<std::string> inputs;
};

// Throws BadInput unless the text is a positive number.
int parse_count(const std::string& option, const std::string& text);
// It is 0 unless OMP_NUM_THREADS is set.
int threads_from_environment();

// Also reads OMP_NUM_THREADS. Throws BadInput.
Options parse_options(const std::vector<std::string>& words);

}  // namespace crosstorch::infer
