#include "kernels/scan.hpp"

#include <algorithm>
#include <limits>

#include "kernels/rows.hpp"

namespace crosstorch::runtime {
namespace {

double log_add_exp(double left, double right) {
  if (std::isinf(left) && left == right) return left;
  return std::max(left, right) + std::log1p(std::exp(-std::abs(left - right)));
}

}  // namespace

Tensor scan_rows(BufferPool* pool, const Tensor& input, bool is_product) {
  const int64_t length = row_length(input);
  Tensor result = empty(pool, input.sizes, input.type);
  with_wide_type(input.type, [&]<typename Element>(Element) {
    using Total = std::conditional_t<std::is_integral_v<Element>, uint64_t, double>;
    for (int64_t row = 0; row < row_count(input); ++row) {
      const auto values = row_at<Element>(input, row);
      const auto totals = row_at<Element>(result, row);
      Total total = is_product ? 1 : 0;
      for (int64_t index = 0; index < length; ++index) {
        total = is_product ? total * values[index] : total + values[index];
        totals[index] = static_cast<Element>(total);
      }
    }
  });
  return result;
}

Tensor log_sum_exp_rows(BufferPool* pool, const Tensor& input) {
  require(input.type != type_int64, "logcumsumexp needs floating-point numbers");
  Tensor result = empty(pool, input.sizes, input.type);
  with_wide_type(input.type, [&]<typename Element>(Element) {
    for (int64_t row = 0; row < row_count(input); ++row) {
      const auto values = row_at<Element>(input, row);
      const auto totals = row_at<Element>(result, row);
      double total = -std::numeric_limits<double>::infinity();
      for (int64_t index = 0; index < input.sizes.back(); ++index) {
        total = log_add_exp(total, static_cast<double>(values[index]));
        totals[index] = static_cast<Element>(total);
      }
    }
  });
  return result;
}

Tensor running_extreme_rows(BufferPool* pool, const Tensor& input, bool is_maximum) {
  Tensor result = empty(pool, input.sizes, type_int64);
  with_wide_type(input.type, [&]<typename Element>(Element) {
    for (int64_t row = 0; row < row_count(input); ++row) {
      const auto values = row_at<Element>(input, row);
      const auto places = row_at<int64_t>(result, row);
      for (int64_t index = 0, best = 0; index < input.sizes.back(); ++index) {
        const Element value = values[index];
        if (is_nan(value) || (is_maximum ? value >= values[best] : value <= values[best])) best = index;
        places[index] = best;
      }
    }
  });
  return result;
}

}  // namespace crosstorch::runtime
