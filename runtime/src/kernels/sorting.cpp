#include "kernels/sorting.hpp"

#include <algorithm>
#include <numeric>

#include "kernels/rows.hpp"

namespace crosstorch::runtime {
namespace {

template <typename Element>
struct Ranked {
  Element value;
  int64_t index;
};

struct ByValue {
  template <typename Element>
  bool operator()(const Ranked<Element>& left, const Ranked<Element>& right) const {
    const Element low = is_descending ? right.value : left.value;
    const Element high = is_descending ? left.value : right.value;
    return low < high || (is_nan(high) && !is_nan(low));
  }

  bool is_descending;
};

// Gives the indices of the first `count` elements of each row, after `arrange` has reordered it.
template <typename Arrange>
Tensor leading_indices(BufferPool* pool, const Tensor& input, int64_t count, const Arrange& arrange) {
  require(count >= 0 && count <= row_length(input), "selected index k out of range");
  Shape sizes = input.sizes;
  sizes.back() = count;
  Tensor result = empty(pool, sizes, type_int64);
  with_wide_type(input.type, [&]<typename Element>(Element) {
    std::vector<Ranked<Element>> items(row_length(input));
    for (int64_t row = 0; row < row_count(result); ++row) {
      const auto values = row_at<Element>(input, row);
      for (int64_t index = 0; index < std::ssize(items); ++index) items[index] = {values[index], index};
      arrange(items.begin(), items.end());
      const auto indices = row_at<int64_t>(result, row);
      for (int64_t index = 0; index < count; ++index) indices[index] = items[index].index;
    }
  });
  return result;
}

template <typename Element>
bool is_row_less(const Tensor& matrix, int64_t left, int64_t right) {
  const auto* values = reinterpret_cast<const Element*>(matrix.data());
  for (int64_t column = 0; column < matrix.sizes[1]; ++column) {
    const Element low = values[left * matrix.strides[0] + column * matrix.strides[1]];
    const Element high = values[right * matrix.strides[0] + column * matrix.strides[1]];
    if (low != high && !(is_nan(low) && is_nan(high))) return low < high || is_nan(high);
  }
  return left < right;
}

// The standard algorithms require a partitioned range, which a row with NaN is not.
template <typename Element>
int64_t insertion_point(StridedRow<Element> sorted, int64_t length, Element value, bool is_right) {
  int64_t low = 0;
  for (int64_t high = length; low < high;) {
    const int64_t middle = low + (high - low) / 2;
    if (is_right ? sorted[middle] > value : sorted[middle] >= value) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return low;
}

}  // namespace

Tensor argsort_rows(BufferPool* pool, const Tensor& input, bool is_descending) {
  const auto is_before = [order = ByValue{is_descending}](const auto& left, const auto& right) {
    return left.index < right.index ? !order(right, left) : order(left, right);
  };
  return leading_indices(pool, input, row_length(input),
                         [&](auto first, auto end) { std::sort(first, end, is_before); });
}

Tensor argsort_lexically(BufferPool* pool, const Tensor& matrix) {
  require(matrix.sizes.size() == 2, "a tensor has the wrong number of dimensions");
  Tensor result = empty(pool, {matrix.sizes[0]}, type_int64);
  auto* order = reinterpret_cast<int64_t*>(result.data());
  std::iota(order, order + matrix.sizes[0], 0);
  // One function type serves all element types, so that std::sort is compiled once.
  bool (*is_less)(const Tensor&, int64_t, int64_t) = nullptr;
  with_wide_type(matrix.type, [&]<typename Element>(Element) { is_less = is_row_less<Element>; });
  std::sort(order, order + matrix.sizes[0], [&](int64_t left, int64_t right) { return is_less(matrix, left, right); });
  return result;
}

Tensor topk_rows(BufferPool* pool, const Tensor& input, int64_t count, bool is_largest, bool is_sorted) {
  // libtorch chooses between the same algorithms at this ratio, so equal values come out in the same order.
  constexpr int64_t kHeapRatio = 64;
  const ByValue order{is_largest};
  return leading_indices(pool, input, count, [&](auto first, auto end) {
    if (count <= (end - first) / kHeapRatio) {
      std::partial_sort(first, first + count, end, order);
    } else {
      std::nth_element(first, first + count - 1, end, order);
      if (is_sorted) std::sort(first, first + count - 1, order);
    }
  });
}

Tensor search_rows(BufferPool* pool, const Tensor& sorted, const Tensor& values, bool is_right) {
  const int64_t length = row_length(sorted);
  const int64_t count = row_length(values);
  const bool has_same_rows =
      std::equal(sorted.sizes.begin(), sorted.sizes.end() - 1, values.sizes.begin(), values.sizes.end() - 1);
  require(sorted.type == values.type && (sorted.sizes.size() == 1 || has_same_rows),
          "the values do not match the sorted sequence");
  Tensor result = empty(pool, values.sizes, type_int64);
  with_wide_type(values.type, [&]<typename Element>(Element) {
    for (int64_t row = 0; row < row_count(values); ++row) {
      const auto sequence = row_at<Element>(sorted, row);
      const auto wanted = row_at<Element>(values, row);
      const auto places = row_at<int64_t>(result, row);
      for (int64_t index = 0; index < count; ++index) {
        places[index] = insertion_point(sequence, length, wanted[index], is_right);
      }
    }
  });
  return result;
}

}  // namespace crosstorch::runtime
