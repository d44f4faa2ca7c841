#include "deploy/settings.hpp"

#include "spec/document.hpp"

namespace crosstorch {
namespace {

// The distinct values that the map has for the namespaces of the model's operators.
Strings values_by_namespace(const StringMap& map, const Model& model) {
  Strings values;
  for (const auto& name : model.operators) {
    std::string value = value_or(map, name.substr(0, name.find("::")));
    if (!value.empty() && !has(values, value)) values.push_back(value);
  }
  return values;
}

}  // namespace

DeploySettings DeploySettings::load(const DataFolders& data) {
  Table table = Table::load(data.require("deploy.toml"));
  table.require_format(1).allow({"format", "package", "unneeded", "runtime", "image_decoders", "image_recipes",
                                 "gpu_requirements", "gpu_libraries", "gpu_functions", "extensions",
                                 "torchscript_releases"});
  return {.package = table.required_text("package"),
          .unneeded = table.texts("unneeded"),
          .runtime = table.texts("runtime"),
          .image_decoders = table.texts("image_decoders"),
          .image_recipes = table.texts("image_recipes"),
          .gpu_requirements = table.texts("gpu_requirements"),
          .gpu_libraries = table.texts("gpu_libraries"),
          .gpu_functions = table.texts("gpu_functions"),
          .extensions = table.settings("extensions"),
          .torchscript_releases = table.settings("torchscript_releases")};
}

Strings DeploySettings::extensions_for(const Model& model) const { return values_by_namespace(extensions, model); }

std::string DeploySettings::release_for(const Model& model) const {
  Strings releases = values_by_namespace(torchscript_releases, model);
  return releases.empty() ? "" : releases.front();
}

}  // namespace crosstorch
