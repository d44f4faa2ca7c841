#include "kernels/scan.hpp"

#include "kernels/rows.hpp"

namespace crosstorch::runtime {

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

}  // namespace crosstorch::runtime
