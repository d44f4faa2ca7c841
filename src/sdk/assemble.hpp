// Merges the layers of a plan into one movable folder.
#pragma once

#include "layers/provider.hpp"
#include "toolchain/toolchain.hpp"

namespace crosstorch {

// The content of sdk.json before any proof.
Manifest describe_sdk(const Plan& plan, const Layers& layers, const HostTools& tools);

// A hash of everything that decides the SDK's content.
std::string sdk_key(const Plan& plan, const Layers& layers, const Manifest& manifest, const StringMap& generated);

// Writes everything except sdk.json into the empty `folder`. `layer_of` is that of merge_layers().
void assemble(const Plan& plan, const Layers& layers, const StringMap& layer_of, const StringMap& generated,
              const DataFolders& data, const fs::path& folder);

}  // namespace crosstorch
