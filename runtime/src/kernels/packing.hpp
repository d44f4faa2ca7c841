// Copies weights into the panels that kernels read.
#pragma once

#include <array>
#include <cstdint>

#include "kernels/microkernels.hpp"

namespace crosstorch::runtime {

// The weights of some output channels, with any strides. A matrix has one row and one column of taps.
struct FilterView {
  enum Dimension { kOutputs, kRows, kColumns, kInputs };

  const float* data;
  std::array<int64_t, 4> sizes;
  std::array<int64_t, 4> strides;
};

int64_t floats_per_panel(const FilterView& filter, PanelShape shape);

// `bias` is null, or has a value for each output.
void pack_panels(const FilterView& filter, const float* bias, PanelShape shape, float* panels);

}  // namespace crosstorch::runtime
