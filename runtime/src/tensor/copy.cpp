#include "tensor/copy.hpp"

#include <cstring>

#include "tensor/conversion.hpp"

namespace crosstorch::runtime {
namespace {

// The elements along the last dimension. The steps are in bytes.
struct CopiedRow {
  std::byte* to;
  int64_t to_step;
  const std::byte* from;
  int64_t from_step;
  int64_t count;
};

template <size_t Size>
void copy_elements(const CopiedRow& row) {
  for (int64_t index = 0; index < row.count; ++index) {
    std::memmove(row.to + index * row.to_step, row.from + index * row.from_step, Size);
  }
}

void copy_row(const CopiedRow& row, int32_t to_type, int32_t from_type, int64_t size) {
  if (to_type != from_type) {
    for (int64_t index = 0; index < row.count; ++index) {
      convert(row.to + index * row.to_step, to_type, row.from + index * row.from_step, from_type);
    }
  } else if (row.to_step == size && row.from_step == size) {
    std::memmove(row.to, row.from, row.count * size);
  } else if (size == 1) {
    copy_elements<1>(row);
  } else if (size == 2) {
    copy_elements<2>(row);
  } else if (size == 4) {
    copy_elements<4>(row);
  } else if (size == 8) {
    copy_elements<8>(row);
  } else {
    copy_elements<16>(row);
  }
}

// Two views with the same sizes and at least one dimension.
struct Copy {
  void from_dimension(size_t dim, std::byte* output, const std::byte* input) const {
    const CopiedRow row{output, to.strides[dim] * to_size, input, from.strides[dim] * from_size, to.sizes[dim]};
    if (dim + 1 == to.sizes.size()) {
      copy_row(row, to.type, from.type, to_size);
      return;
    }
    for (int64_t index = 0; index < row.count; ++index) {
      from_dimension(dim + 1, output + index * row.to_step, input + index * row.from_step);
    }
  }

  Tensor to;
  Tensor from;
  int64_t to_size = element_size(to.type);
  int64_t from_size = element_size(from.type);
};

}  // namespace

void copy(const Tensor& destination, const Tensor& source) {
  const Tensor from = source.expand(destination.sizes);
  const int64_t count = destination.numel();
  if (count == 0) return;
  const bool is_flat = destination.is_contiguous() && from.is_contiguous();
  const Copy job = is_flat ? Copy{destination.view({count}), from.view({count})} : Copy{destination, from};
  job.from_dimension(0, destination.data(), from.data());
}

Tensor contiguous_copy(BufferPool* pool, const Tensor& tensor) {
  Tensor result = empty(pool, tensor.sizes, tensor.type);
  copy(result, tensor);
  return result;
}

Tensor contiguous(BufferPool* pool, const Tensor& tensor) {
  return tensor.is_contiguous() ? tensor.view(tensor.sizes) : contiguous_copy(pool, tensor);
}

Tensor padded_contiguous(BufferPool* pool, const Tensor& tensor) {
  return tensor.storage->is_padded() ? contiguous(pool, tensor) : contiguous_copy(pool, tensor);
}

Tensor padded_rows(BufferPool* pool, const Tensor& tensor) {
  return tensor.storage->is_padded() && tensor.strides.back() == 1 ? tensor : contiguous_copy(pool, tensor);
}

}  // namespace crosstorch::runtime
