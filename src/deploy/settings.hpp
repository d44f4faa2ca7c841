// data/deploy.toml, which describes each key.
#pragma once

#include "model/model.hpp"
#include "spec/data_folders.hpp"

namespace crosstorch {

struct DeploySettings {
  static DeploySettings load(const DataFolders& data);

  // The packages beside torch that register the model's operators.
  Strings extensions_for(const Model& model) const;
  // The release that a TorchScript model needs for its operators; empty if any will do.
  std::string release_for(const Model& model) const;

  std::string package;
  Strings unneeded;
  Strings runtime;
  Strings image_decoders;
  Strings image_recipes;
  Strings gpu_requirements;
  Strings gpu_libraries;
  Strings gpu_functions;
  StringMap extensions;
  StringMap torchscript_releases;
};

}  // namespace crosstorch
