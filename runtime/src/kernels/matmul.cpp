#include "kernels/matmul.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "kernels/product.hpp"
#include "tensor/copy.hpp"

namespace crosstorch::runtime {
namespace {

void multiply_few_rows(Context& context, const Tensor& left, const Tensor& right, const Tensor& product) {
  constexpr int64_t kColumnStep = 64;
  const int64_t columns = right.sizes[2];
  const int64_t slices = divide_up(columns, kColumnStep);
  const int64_t parts = left.sizes[0] * slices;
  const int64_t tasks = task_count(context, static_cast<double>(left.numel()) * static_cast<double>(columns));
  context.threads.run(tasks, [&](int64_t task) {
    for (int64_t part = parts * task / tasks; part < parts * (task + 1) / tasks; ++part) {
      const int64_t batch = part / slices;
      const int64_t first = part % slices * kColumnStep;
      Matrix slice = matrix_of(right, batch * right.strides[0] + first * right.strides[2]);
      slice.columns = std::min(kColumnStep, columns - first);
      multiply_in_place(matrix_of(left, batch * left.strides[0]), slice,
                        matrix_of(product, batch * product.strides[0] + first));
    }
  });
}

// Takes [batch, m, k] and [batch, k, n], and writes to a contiguous [batch, m, n].
void multiply_batches(Context& context, const Tensor& left, const Tensor& right, const Tensor& product) {
  if (right.sizes[0] > 1 && right.strides[0] == 0) {
    // One right matrix for the whole batch is packed once.
    const int64_t rows = left.sizes[0] * left.sizes[1];
    multiply_batches(context, contiguous(context.pool(), left).view({1, rows, left.sizes[2]}), right.slice(0, 0, 1),
                     product.view({1, rows, product.sizes[2]}));
  } else if (left.sizes[1] <= kFewRows && !right.storage->is_weight()) {
    multiply_few_rows(context, padded_rows(context.pool(), left), right, product);
  } else {
    const PackedFilter filter(context, right.permute({0, 2, 1}).unsqueeze(2).unsqueeze(2), nullptr, {});
    multiply(context, padded_rows(context.pool(), left), filter, product);
  }
}

}  // namespace

void matmul(Context& context, const Tensor& output, const Tensor* addend, const Tensor& left, const Tensor& right,
            double beta, double alpha) {
  const size_t rank = output.sizes.size();
  require((rank == 2 || rank == 3) && left.sizes.size() == rank && right.sizes.size() == rank,
          "a tensor has the wrong number of dimensions");
  const Tensor a = rank == 2 ? left.unsqueeze(0) : left;
  const Tensor b = rank == 2 ? right.unsqueeze(0) : right;
  const Tensor c = rank == 2 ? output.unsqueeze(0) : output;
  require(a.sizes[0] == b.sizes[0] && a.sizes[2] == b.sizes[1] && c.sizes == Shape{a.sizes[0], a.sizes[1], b.sizes[2]},
          "the sizes of the matrices do not match");
  if (c.numel() == 0) return;
  const bool is_in_place = c.is_contiguous() && (beta == 0 || addend->storage != c.storage);
  const Tensor product = is_in_place ? c.view(c.sizes) : empty(context.pool(), c.sizes);
  float* values = product.floats();
  if (a.sizes[2] == 0 || alpha == 0) {
    std::fill_n(values, product.numel(), 0.0F);
  } else {
    multiply_batches(context, a, b, product);
  }
  const auto scale = static_cast<float>(alpha);
  if (beta != 0) {
    const Tensor terms = contiguous(context.pool(), addend->expand(c.sizes));
    std::transform(values, values + product.numel(), terms.floats(), values,
                   [scale, weight = static_cast<float>(beta)](float x, float y) { return scale * x + weight * y; });
  } else if (alpha != 1) {
    std::transform(values, values + product.numel(), values, [scale](float x) { return scale * x; });
  }
  if (!is_in_place) copy(c, product);
}

}  // namespace crosstorch::runtime
