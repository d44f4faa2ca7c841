// The model files of one deploy, each with its name and its input files.
#pragma once

#include "model/model.hpp"
#include "spec/data_folders.hpp"

namespace crosstorch {

struct EntryPoint {
  std::string name;
  fs::path file;
  Model model;
  std::vector<fs::path> inputs;  // If there are none, an exported program's own examples are used.
};

// `models` are words of the form [ENTRY=]FILE, and so are `inputs`. Reads each model, and refuses what cannot work
// without running Python.
std::vector<EntryPoint> read_entry_points(const Strings& models, const Strings& inputs, const DataFolders& data);

// The first model, with the operators of all of them and the newest of their torch releases.
Model combined_model(const std::vector<EntryPoint>& entries);

}  // namespace crosstorch
