// The packed weights and bias of a layer, with its activation.
#pragma once

#include <memory>
#include <optional>
#include <span>

#include "kernels/activation.hpp"
#include "kernels/packing.hpp"
#include "parallel/context.hpp"
#include "tensor/tensor.hpp"

namespace crosstorch::runtime {

// Weights are packed in slices of about this size, which fit in the level 2 cache.
inline constexpr int64_t kSliceFloats = 64 * 1024;

class PackedFilter {
 public:
  // The filter is [groups, outputs, rows, columns, inputs] and has elements. The bias is null or [groups * outputs].
  // A filter in a weight's storage is packed on the first call and kept there. Any other is packed on each call.
  PackedFilter(Context& context, const Tensor& filter, const Tensor* bias, const Activation& activation,
               PanelShape shape = product_panel_shape());

  int64_t groups() const { return groups_; }
  int64_t outputs() const { return view_.sizes[FilterView::kOutputs]; }
  int64_t taps() const { return view_.sizes[FilterView::kRows] * view_.sizes[FilterView::kColumns]; }
  int64_t inputs() const { return view_.sizes[FilterView::kInputs]; }
  int64_t panel_width() const { return shape_.width; }
  int64_t panel_floats() const { return panel_floats_; }
  // A multiple of the panels' width, whose weights stay in the cache.
  int64_t outputs_per_slice() const;
  // `first` must be a multiple of the panels' width.
  const float* panels(int64_t group, int64_t first) const { return panels_at(*panels_, group, first); }

  // A kernel must apply this clamp to its sums, and then call finish() on them.
  Clamp clamp() const { return late_bias_ ? kNoClamp : activation_.clamp(); }
  bool needs_finish() const { return late_bias_ || activation_.has_function(); }
  // The values are `count` outputs from `first` on, in rows that lie `stride` elements apart.
  void finish(int64_t group, int64_t first, int64_t count, float* values, int64_t rows, int64_t stride) const;

 private:
  float* panels_at(const Storage& storage, int64_t group, int64_t first) const;
  std::shared_ptr<Storage> pack(Context& context, const Tensor& filter, const float* bias, bool is_kept) const;
  std::shared_ptr<Storage> find_or_pack(Context& context, const Tensor& filter, std::span<const float> bias) const;

  int64_t groups_;
  FilterView view_;  // The layout of one group, without its data.
  PanelShape shape_;
  int64_t panel_floats_;
  Activation activation_;
  std::optional<Tensor> late_bias_;  // A bias that may change is not packed with a weight that is kept.
  std::shared_ptr<Storage> panels_;
};

// Sets the output, whose last dimension is the channels, to what a layer gives if no input reaches it.
void fill_with_bias(Context& context, const Tensor& output, const Tensor* bias, const Activation& activation);

}  // namespace crosstorch::runtime
