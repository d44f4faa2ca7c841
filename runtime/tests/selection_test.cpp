// Sorting, searching, scans, nonzero and scatter reductions.
#include <array>
#include <cmath>

#include "aoti/operators.hpp"
#include "aoti/sequence_operators.hpp"
#include "check.hpp"
#include "side.hpp"

namespace {

Sizes row_sizes(Side& side, int64_t longest) {
  return {side.between(0, 2), side.between(1, 3), side.between(0, longest)};
}

Handle as_type(Side& side, Handle tensor, int32_t type) {
  Handle copy = side.empty(side.sizes(tensor), type);
  CALL(side, aoti_torch_copy_, copy, tensor, 0);
  return copy;
}

int32_t wide_type(Side& side) {
  return std::array{aoti_torch_dtype_float32(), aoti_torch_dtype_float64(),
                    aoti_torch_dtype_int64()}[side.between(0, 2)];
}

// Few different values, with any strides.
Handle tied_values(Side& side, const Sizes& sizes, int32_t type) {
  Handle tensor = side.tensor(sizes);
  side.for_each(tensor, [](float& value) { value = std::round(value * 4); });
  if (type != aoti_torch_dtype_int64()) side.with_special_values(tensor);
  return type == aoti_torch_dtype_float32() ? tensor : side.strided_copy(tensor, type);
}

void sorted_rows(Side& side) {
  const Sizes sizes = row_sizes(side, 400);
  Handle input = tied_values(side, sizes, wide_type(side));
  const auto is_descending = static_cast<int32_t>(side.either());
  const auto is_sorted = static_cast<int32_t>(side.either());
  const int64_t count = side.between(0, sizes[2] / (side.either() ? 1 : 50));
  std::array<Handle, 2> indices{};
  if (side.is_runtime) {
    require_success("sort", aoti_torch_cpu_argsort_rows(input, is_descending, indices.data()));
    require_success("topk", aoti_torch_cpu_topk_rows(input, count, is_descending, is_sorted, &indices[1]));
  } else {
    Handle values = nullptr;
    int32_t is_stable = 1;
    CALL_TORCH(aoti_torch_cpu_sort_stable, input, &is_stable, 2, is_descending, &values, indices.data());
    side.keep(values);
    CALL_TORCH(aoti_torch_cpu_topk, input, count, 2, is_descending, is_sorted, &values, &indices[1]);
    side.keep(values);
  }
  for (Handle each : indices) side.record_new(each);
}

void searched_rows(Side& side) {
  const int32_t type = wide_type(side);
  const Sizes sizes = row_sizes(side, 9);
  const int64_t length = side.between(0, 12);
  // Both sides take the same steps, so the sequence need not be sorted.
  Handle sequence = tied_values(side, side.either() ? Sizes{length} : Sizes{sizes[0], sizes[1], length}, type);
  Handle values = tied_values(side, sizes, type);
  const auto is_right = static_cast<int32_t>(side.either());
  Handle result = nullptr;
  if (side.is_runtime) {
    require_success("search", aoti_torch_cpu_search_rows(sequence, values, is_right, &result));
  } else {
    CALL_TORCH(aoti_torch_cpu_searchsorted_Tensor, as_type(side, sequence, type), as_type(side, values, type), 0,
               is_right, nullptr, nullptr, &result);
  }
  side.record_new(result);
}

void scanned_rows(Side& side) {
  const Sizes sizes = row_sizes(side, 60);
  Handle input = side.either() ? side.tensor(sizes) : tied_values(side, sizes, wide_type(side));
  const bool is_product = side.either();
  Handle result = nullptr;
  if (side.is_runtime) {
    require_success("scan", aoti_torch_cpu_scan_rows(input, static_cast<int32_t>(is_product), &result));
  } else if (is_product) {
    CALL_TORCH(aoti_torch_cpu_cumprod, input, 2, nullptr, &result);
  } else {
    CALL_TORCH(aoti_torch_cpu_cumsum, input, 2, nullptr, &result);
  }
  side.record_new(result);
}

void running_extremes(Side& side) {
  Handle input = tied_values(side, row_sizes(side, 30), wide_type(side));
  const bool is_maximum = side.either();
  std::array<Handle, 2> results{};
  if (side.is_runtime) {
    require_success("cummax",
                    aoti_torch_cpu_running_extreme_rows(input, static_cast<int32_t>(is_maximum), &results[1]));
  } else if (is_maximum) {
    CALL_TORCH(aoti_torch_cpu_cummax, input, 2, results.data(), &results[1]);
  } else {
    CALL_TORCH(aoti_torch_cpu_cummin, input, 2, results.data(), &results[1]);
  }
  if (!side.is_runtime) side.keep(results[0]);
  side.record_new(results[1]);
}

void logarithms_of_sums(Side& side) {
  const int32_t type = side.either() ? aoti_torch_dtype_float32() : aoti_torch_dtype_float64();
  Handle input = tied_values(side, row_sizes(side, 30), type);
  Handle result = nullptr;
  if (side.is_runtime) {
    require_success("logcumsumexp", aoti_torch_cpu_log_sum_exp_rows(input, &result));
  } else {
    CALL_TORCH(aoti_torch_cpu_logcumsumexp, input, 2, &result);
  }
  side.record_new(result);
}

void common_divisors(Side& side) {
  const Sizes sizes = row_sizes(side, 30);
  Handle left = tied_values(side, sizes, aoti_torch_dtype_int64());
  Handle right = tied_values(side, sizes, aoti_torch_dtype_int64());
  Handle result = nullptr;
  if (side.is_runtime) {
    require_success("gcd", aoti_torch_cpu_greatest_common_divisor(left, right, &result));
  } else {
    CALL_TORCH(aoti_torch_cpu_gcd, left, right, &result);
  }
  side.record_new(result);
}

void true_elements(Side& side) {
  Sizes sizes = row_sizes(side, 9);
  sizes.resize(side.between(0, 3));
  Handle mask = as_type(side, tied_values(side, sizes, aoti_torch_dtype_float32()), aoti_torch_dtype_bool());
  if (sizes.size() == 3 && side.either()) {
    const Sizes strides = {1, sizes[0], sizes[0] * sizes[1]};
    CALL(side, aoti_torch__reinterpret_tensor, mask, 3, sizes.data(), strides.data(), 0, &mask);
    side.keep(mask);
  }
  Handle result = nullptr;
  if (side.is_runtime) {
    require_success("nonzero", aoti_torch_cpu_nonzero_indices(mask, &result));
  } else {
    CALL_TORCH(aoti_torch_cpu_nonzero, mask, &result);
  }
  side.record_new(result);
}

void scattered_rows(Side& side) {
  const int32_t type = wide_type(side);
  const Sizes sizes = row_sizes(side, 9);
  const Sizes input_sizes = {sizes[0] + side.between(0, 1), sizes[1] + side.between(0, 1), side.between(1, 5)};
  Handle input = tied_values(side, input_sizes, type);
  Handle source = tied_values(side, {sizes[0], sizes[1] + side.between(0, 1), sizes[2] + side.between(0, 1)}, type);
  Handle index = side.tensor(sizes);
  side.for_each(index, [&](float& value) { value = static_cast<float>(side.between(0, input_sizes[2] - 1)); });
  index = as_type(side, index, aoti_torch_dtype_int64());
  const char* reduction = std::array{"sum", "prod", "amax", "amin"}[side.between(0, 3)];
  const auto has_input = static_cast<int32_t>(side.either());
  Handle result = nullptr;
  if (side.is_runtime) {
    require_success("scatter", aoti_torch_cpu_scatter_rows(input, index, source, reduction, has_input, &result));
  } else {
    CALL_TORCH(aoti_torch_clone, input, &result);
    CALL_TORCH(aoti_torch_cpu_scatter_reduce_two_out, result, input, 2, index, source, reduction, has_input);
  }
  side.record_new(result);
}

}  // namespace

void test_selection() {
  compare("sort and topk", 150, sorted_rows);
  compare("searchsorted", 100, searched_rows);
  compare("cumsum and cumprod", 100, scanned_rows);
  compare("cummax and cummin", 100, running_extremes);
  compare("logcumsumexp", 60, logarithms_of_sums, kTolerance);
  compare("gcd", 30, common_divisors);
  compare("nonzero", 60, true_elements);
  compare("scatter_reduce", 200, scattered_rows);
}
