#include "kernels/indexing.hpp"

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "kernels/rows.hpp"
#include "tensor/copy.hpp"

namespace crosstorch::runtime {
namespace {

enum class Reduction { kSum, kProduct, kMaximum, kMinimum };

Reduction reduction_named(std::string_view name) {
  constexpr std::array<std::string_view, 4> kNames = {"sum", "prod", "amax", "amin"};
  const auto position = std::ranges::find(kNames, name) - kNames.begin();
  require(position < std::ssize(kNames), "the reduction is not supported", Cause::kUnsupported);
  return static_cast<Reduction>(position);
}

template <typename Element>
Element reduce_pair(Reduction reduction, Element total, Element value) {
  if (reduction == Reduction::kSum) return static_cast<Element>(static_cast<Wrapping<Element>>(total) + value);
  if (reduction == Reduction::kProduct) return static_cast<Element>(static_cast<Wrapping<Element>>(total) * value);
  if (is_nan(value)) return value;
  return reduction == Reduction::kMaximum ? std::max(total, value) : std::min(total, value);
}

void require_scatter_sizes(const Tensor& input, const Tensor& index, const Tensor& source) {
  const size_t rank = input.sizes.size();
  require(index.type == type_int64 && source.type == input.type, "a tensor of a scatter has the wrong type");
  require(index.sizes.size() == rank && source.sizes.size() == rank, "a tensor has the wrong number of dimensions");
  for (size_t dim = 0; dim < rank; ++dim) {
    require(index.sizes[dim] <= source.sizes[dim] && (dim + 1 == rank || index.sizes[dim] <= input.sizes[dim]),
            "the index of a scatter is larger than its source or its input");
  }
}

}  // namespace

Tensor nonzero_indices(BufferPool* pool, const Tensor& mask) {
  require(mask.type == type_bool, "a mask must be bool", Cause::kUnsupported);
  const Tensor dense = contiguous(pool, mask);
  const std::span flags(dense.data(), dense.numel());
  const int64_t rank = std::ssize(mask.sizes);
  Tensor result = empty(pool, {std::ssize(flags) - std::ranges::count(flags, std::byte{}), rank}, type_int64);
  auto* indices = reinterpret_cast<int64_t*>(result.data());
  for (int64_t position = 0; position < std::ssize(flags); ++position) {
    if (flags[position] == std::byte{}) continue;
    int64_t rest = position;
    for (int64_t dim = rank; dim-- > 0; rest /= mask.sizes[dim]) indices[dim] = rest % mask.sizes[dim];
    indices += rank;
  }
  return result;
}

Tensor scatter_rows(BufferPool* pool, const Tensor& input, const Tensor& index, const Tensor& source,
                    std::string_view reduction, bool includes_input) {
  Tensor result = contiguous_copy(pool, input);
  if (index.numel() == 0) return result;
  require_scatter_sizes(input, index, source);
  const Reduction kind = reduction_named(reduction);
  const int64_t length = row_length(input);
  // The last row that has written to each place. If the input is left out, a row's first write replaces it.
  std::vector<int64_t> last_writer(includes_input ? 0 : length, -1);
  with_wide_type(input.type, [&]<typename Element>(Element) {
    for (int64_t row = 0; row < row_count(index); ++row) {
      const auto places = row_at<int64_t>(index, row);
      const auto values = row_at<Element>(source, index.sizes, row);
      const auto totals = row_at<Element>(result, index.sizes, row);
      for (int64_t column = 0; column < index.sizes.back(); ++column) {
        const int64_t place = places[column];
        require(place >= 0 && place < length, "index out of bounds in a scatter");
        const bool is_first = !includes_input && std::exchange(last_writer[place], row) != row;
        totals[place] = is_first ? values[column] : reduce_pair(kind, totals[place], values[column]);
      }
    }
  });
  return result;
}

}  // namespace crosstorch::runtime
