// Checks of the model and of the input files that need no download, no Python and no compiler.
#pragma once

#include "model/model.hpp"
#include "spec/data_folders.hpp"

namespace crosstorch {

// Returns a TorchScript model or an exported program for the CPU. For anything else it throws, saying what the file is.
Model read_deployable_model(const fs::path& file, const DataFolders& data);

// Throws unless each file exists and their count fits the model. The compile stage checks their types and shapes.
void check_inputs(const Model& model, const std::vector<fs::path>& files);

}  // namespace crosstorch
