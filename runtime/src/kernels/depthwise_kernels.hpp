// Kernels for the common windows of depthwise convolutions, which compute several pixels at once.
#pragma once

#include "kernels/window.hpp"

namespace crosstorch::runtime {

inline constexpr int kVectorsPerPanel = 4;
inline constexpr PanelShape kDepthwisePanel = {kVectorsPerPanel * kLanes, 1};

inline constexpr int kGroupPixels = 4;
inline constexpr int64_t kMostRowsOfTaps = 7;
// The most pixels of one input row that a group reads.
inline constexpr int64_t kWidestGroup = 11;

// Neighbouring pixels of one output row, which share their weights and most of their inputs.
struct PixelGroup {
  const float* const* inputs;  // For each row of taps, a pointer to each pixel that the group reads.
  int64_t rows;
  const float* panels;
  int64_t first_tap;
  int64_t panel_floats;
  int64_t channels;  // A multiple of the lanes.
  Clamp clamp;
  float* output;
  int64_t output_stride;
};

using GroupKernel = void (*)(const PixelGroup&);

// Null if there is none for the window.
GroupKernel group_kernel_for(const Window& window);

}  // namespace crosstorch::runtime
