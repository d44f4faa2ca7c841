// Decides which layer supplies each file of the sysroot.
#pragma once

#include "layers/provider.hpp"

namespace crosstorch {

struct MergedSysroot {
  StringMap layer_of;  // The step that supplies each path.
  Strings notes;       // One for each pair of layers that have different files at the same paths.
};

// A package's vendored files give way to any other layer's, and the files of --apt give way to a recipe's. Otherwise
// the later layer wins. Throws if --apt has a different file at the path of one that a wheel needs.
MergedSysroot merge_layers(const Plan& plan, const Layers& layers);

}  // namespace crosstorch
