// The weights of the model in test_model.cpp.
#pragma once

#include <cstdint>

#include "model/compiled.hpp"

namespace crosstorch::test_model {

// The whole weights file. Row r of the layer's weight is 4r+1, 4r+2, 4r+3, 4r+4.
struct WeightsFile {
  compiled::WeightsHeader header = {{'c', 'r', 'o', 's', 's', 't', 'o', 'r', 'c', 'h', ' ', 'm', 'o', 'd', 'e', 'l'},
                                    compiled::WeightsHeader::kFormat,
                                    320,
                                    {1, 2, 3}};
  float weight[16] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12};
  float bias[16] = {100, 200, 300};
  float total[16] = {1, 2, 3};
  std::uint8_t padding[64] = {};
};

inline constexpr WeightsFile kWeights;
static_assert(sizeof kWeights == kWeights.header.size);

}  // namespace crosstorch::test_model
