// The product of a few quantised rows and one panel of integer weights.
#pragma once

#include <array>

#include "kernels/activation.hpp"
#include "kernels/integer_weights.hpp"
#include "kernels/quantization.hpp"

namespace crosstorch::runtime {

// What the weights alone add to the sums of a panel's outputs. Its meaning depends on the target's kernel.
using PanelTerms = std::array<uint32_t, kIntegerPanelWidth>;

struct RowTerms {
  float step;
  uint32_t offset;  // What the row alone adds to its sums, or what was added to each of its levels.
};

// Some rows of the left matrix, and where their results for one panel go.
struct IntegerRows {
  const int16_t* levels;  // As prepare_row left them, with the weights' depth as their stride.
  const RowTerms* terms;
  int64_t count;
  float* output;
  int64_t output_stride;
};

class IntegerKernel {
 public:
  // `rows` is the height of the whole product. It computes the panels' terms once, and keeps them with the weights.
  IntegerKernel(const IntegerWeights& weights, InputQuantization options, int64_t rows, Clamp clamp);

  // Rewrites a row of levels, which has the weights' depth, in the form that the kernel reads.
  RowTerms prepare_row(int16_t* levels, Grid grid) const;
  // Computes the first `columns` outputs of a panel. `bias` is null or has that many values.
  void multiply(IntegerRows rows, int64_t panel, int64_t columns, const float* bias) const;

 private:
  struct Tile;

  std::shared_ptr<Storage> find_terms() const;
  PanelTerms terms_of(int64_t panel) const;
  template <int Rows, int Planes>
  void multiply_tiles(IntegerRows rows, const Tile& tile) const;
  template <int Rows, int Planes, int Bits>
  void multiply_tile(const IntegerRows& rows, const Tile& tile) const;

  const IntegerWeights& weights_;
  bool has_8_bits_;
  bool is_paired_;
  Clamp clamp_;
  std::shared_ptr<Storage> terms_;
};

}  // namespace crosstorch::runtime
