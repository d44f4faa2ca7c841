#include "kernels/packed_filter.hpp"

#include <algorithm>
#include <cstring>
#include <functional>

#include "kernels/vector.hpp"
#include "tensor/copy.hpp"

namespace crosstorch::runtime {
namespace {

// Views of a weight can differ from call to call, as with a dynamic slice. So only this many times its size is kept.
constexpr int64_t kMostKeptCopies = 4;

FilterView view_of_filter(const Tensor& filter, const float* data) {
  return {data,
          {filter.sizes[1], filter.sizes[2], filter.sizes[3], filter.sizes[4]},
          {filter.strides[1], filter.strides[2], filter.strides[3], filter.strides[4]}};
}

// The elements from a view's first to its last.
int64_t extent_of(const FilterView& view) {
  int64_t extent = 1;
  for (size_t dim = 0; dim < view.sizes.size(); ++dim) extent += (view.sizes[dim] - 1) * view.strides[dim];
  return extent;
}

bool have_same_bits(std::span<const float> left, std::span<const float> right) {
  return std::ranges::equal(std::as_bytes(left), std::as_bytes(right));
}

}  // namespace

PackedFilter::PackedFilter(Context& context, const Tensor& filter, const Tensor* bias, const Activation& activation,
                           PanelShape shape)
    : groups_(filter.sizes[0]),
      view_(view_of_filter(filter, nullptr)),
      shape_(shape),
      panel_floats_(floats_per_panel(view_, shape)),
      activation_(activation) {
  std::optional<Tensor> early_bias;
  if (bias != nullptr) {
    const bool is_late = filter.storage->is_weight() && !bias->storage->is_weight();
    (is_late ? late_bias_ : early_bias) = contiguous(context.pool(), *bias);
  }
  const float* values = early_bias ? early_bias->floats() : nullptr;
  if (filter.storage->is_weight()) {
    panels_ = find_or_pack(context, filter, {values, static_cast<size_t>(early_bias ? early_bias->numel() : 0)});
  }
  if (panels_ == nullptr) panels_ = pack(context, filter, values, false);
}

int64_t PackedFilter::outputs_per_slice() const {
  return shape_.width * std::max<int64_t>(1, kSliceFloats / panel_floats_);
}

float* PackedFilter::panels_at(const Storage& storage, int64_t group, int64_t first) const {
  const int64_t panel = group * divide_up(outputs(), shape_.width) + first / shape_.width;
  return reinterpret_cast<float*>(storage.data()) + panel * panel_floats_;
}

// Null if the storage has no room for another packed view.
std::shared_ptr<Storage> PackedFilter::find_or_pack(Context& context, const Tensor& filter,
                                                    std::span<const float> bias) const {
  Shape key = {shape_.width, shape_.shuffle, filter.offset};
  key.insert(key.end(), filter.sizes.begin(), filter.sizes.end());
  key.insert(key.end(), filter.strides.begin(), filter.strides.end());
  Storage& weight = *filter.storage;
  const std::lock_guard lock(weight.packed_mutex);
  int64_t elements = filter.numel();
  for (const Storage::Packed& packed : weight.packed) {
    if (packed.key == key && have_same_bits(packed.bias, bias)) return packed.storage;
    elements += packed.elements;
  }
  if (elements > kMostKeptCopies * static_cast<int64_t>(weight.size()) / element_size(filter.type)) return nullptr;
  weight.packed.push_back({key, {bias.begin(), bias.end()}, filter.numel(), pack(context, filter, bias.data(), true)});
  weight.release(weight.data(), weight.size());
  return weight.packed.back().storage;
}

std::shared_ptr<Storage> PackedFilter::pack(Context& context, const Tensor& filter, const float* bias,
                                            bool is_kept) const {
  const Shape sizes = {groups_, divide_up(outputs(), shape_.width), panel_floats_};
  const size_t size = storage_size(sizes, contiguous_strides(sizes), 0, type_float32);
  auto storage = is_kept ? std::make_shared<Storage>(Storage::Kind::kWeight, static_cast<BufferPool*>(nullptr), size)
                         : std::make_shared<Storage>(Storage::Kind::kTemporary, context.pool(), size);
  const int64_t step = outputs_per_slice();
  const int64_t slices = divide_up(outputs(), step);
  context.threads.run(groups_ * slices, [&](int64_t index) {
    const int64_t group = index / slices;
    const int64_t first = index % slices * step;
    const Tensor slice = filter.slice(0, group, 1).slice(1, first, std::min(step, outputs() - first));
    const Tensor floats = slice.type == type_float32 ? slice : empty(nullptr, slice.sizes);
    if (slice.type != type_float32) copy(floats, slice);
    pack_panels(view_of_filter(floats, floats.floats()), bias == nullptr ? nullptr : bias + group * outputs() + first,
                shape_, panels_at(*storage, group, first));
    // A large weight is not in memory twice even for a moment, unless its slices are interleaved.
    const int64_t extent = extent_of(view_of_filter(slice, nullptr));
    if (is_kept && extent <= step * filter.strides[1])
      filter.storage->release(slice.data(), extent * element_size(slice.type));
  });
  return storage;
}

void PackedFilter::finish(int64_t group, int64_t first, int64_t count, float* values, int64_t rows,
                          int64_t stride) const {
  if (late_bias_) {
    const float* bias = late_bias_->floats() + group * outputs() + first;
    for (int64_t row = 0; row < rows; ++row) {
      float* sums = values + row * stride;
      std::transform(sums, sums + count, bias, sums, std::plus<>());
      activation_.apply_clamp(sums, count);
    }
  }
  if (!activation_.has_function()) return;
  if (stride == count) {
    activation_.apply_function(values, rows * count);
  } else {
    for (int64_t row = 0; row < rows; ++row) activation_.apply_function(values + row * stride, count);
  }
}

void fill_with_bias(Context& context, const Tensor& output, const Tensor* bias, const Activation& activation) {
  const Shape channels = {output.sizes.back()};
  const Tensor values = contiguous_copy(context.pool(), bias == nullptr ? zeros(context.pool(), channels) : *bias);
  activation.apply_clamp(values.floats(), values.numel());
  activation.apply_function(values.floats(), values.numel());
  copy(output, values);
}

}  // namespace crosstorch::runtime
