#include "kernels/attention.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

#include "base/error.hpp"
#include "kernels/product.hpp"
#include "tensor/copy.hpp"

namespace crosstorch::runtime {
namespace {

// The matrices of one head, with a row for each token.
struct Head {
  Matrix query;
  Matrix key;
  Matrix value;
  std::optional<Matrix> mask;
  Matrix output;
  bool is_causal;
  float scale;
};

// Scales the scores and adds the mask. Returns the largest score, or NaN if one is NaN or plus infinity.
float scale_scores(float* scores, int64_t count, float scale, const float* mask) {
  // Each step would wait for the one before it with a single vector of results.
  std::array<Floats, 2> largest = {splat(-kInfinity), splat(-kInfinity)};
  decltype(Floats{} < Floats{}) is_defined = Floats{} == Floats{};
  int64_t key = 0;
  for (; key + 2 * kLanes <= count; key += 2 * kLanes) {
    for (int half = 0; half < 2; ++half) {
      Floats values = load(scores + key + half * kLanes) * scale;
      if (mask != nullptr) values += load(mask + key + half * kLanes);
      store(scores + key + half * kLanes, values);
      largest[half] = at_least(values, largest[half]);
      is_defined &= values < kInfinity;
    }
  }
  float result = __builtin_reduce_max(at_least(largest[0], largest[1]));
  bool all_defined = __builtin_reduce_and(is_defined) != 0;
#pragma clang loop unroll(disable) vectorize(disable)
  for (; key < count; ++key) {
    scores[key] = scores[key] * scale + (mask == nullptr ? 0 : mask[key]);
    result = std::max(result, scores[key]);
    all_defined &= scores[key] < kInfinity;
  }
  return all_defined ? result : std::nanf("");
}

// Turns one query's products with the keys into weights, and returns the factor that makes their sum 1.
float to_weights(const Head& head, int64_t query, float* scores) {
  const int64_t keys = head.key.rows;
  const int64_t visible = head.is_causal ? std::min(query + 1, keys) : keys;
  const float* mask = head.mask ? head.mask->row(query) : nullptr;
  float scale = head.scale;
  if (mask != nullptr && head.mask->column_stride != 1) {
    for (int64_t key = 0; key < visible; ++key)
      scores[key] = scores[key] * scale + mask[key * head.mask->column_stride];
    scale = 1;
    mask = nullptr;
  }
  std::fill(scores + visible, scores + keys, 0.0F);
  const float largest = scale_scores(scores, visible, scale, mask);
  if (largest > -kInfinity) return 1 / exponentiate(visible, scores, largest);
  // torch gives NaN for a score of NaN or infinity, and zeros for a query whose keys are all masked.
  std::fill_n(scores, visible, 0.0F);
  return std::isnan(largest) ? largest : 1;
}

// The right side of a head's products.
class HeadOperand {
 public:
  HeadOperand(BufferPool* pool, const Matrix& matrix, bool is_packed) : matrix_(matrix) {
    if (!is_packed || matrix.rows == 0) return;
    const PanelShape shape = product_panel_shape();
    panels_ = empty(pool, {divide_up(matrix.columns, shape.width), floats_per_panel(matrix.as_filter(), shape)});
    pack_panels(matrix.as_filter(), nullptr, shape, panels_->floats());
  }

  // It may leave out the columns that the output lacks.
  void multiply(const Matrix& left, const Matrix& output) const {
    if (panels_) {
      multiply_packed(left, panels_->floats(), output);
    } else {
      multiply_in_place(left, matrix_, output);
    }
  }

 private:
  Matrix matrix_;
  std::optional<Tensor> panels_;
};

// Computes the queries from `first` to before `end`.
void attend(BufferPool* pool, const Head& head, int64_t first, int64_t end) {
  const bool is_packed = head.query.rows > kFewRows;
  const HeadOperand keys(pool, head.key.transposed(), is_packed);
  const HeadOperand values(pool, head.value, is_packed);
  const int64_t step = std::min(8 * tallest_tile(), end - first);
  const Tensor buffer = empty(pool, {step, head.key.rows});
  std::vector<float> factors(step);
  for (; first < end; first += step) {
    const int64_t rows = std::min(step, end - first);
    const Matrix scores = matrix_of(buffer).some_rows(0, rows);
    Matrix visible = scores;
    if (head.is_causal) visible.columns = std::min(first + rows, scores.columns);
    keys.multiply(head.query.some_rows(first, rows), visible);
    for (int64_t row = 0; row < rows; ++row) factors[row] = to_weights(head, first + row, scores.row(row));
    const Matrix output = head.output.some_rows(first, rows);
    values.multiply(scores, output);
    for (int64_t row = 0; row < rows; ++row) {
      float* sums = output.row(row);
      std::transform(sums, sums + output.columns, sums, [factor = factors[row]](float sum) { return sum * factor; });
    }
  }
}

// The size of the result in the batch or the heads. As in torch, it is 0 only if that of the query, which is first, is.
int64_t common_size(std::initializer_list<const Tensor*> tensors, size_t dim) {
  int64_t size = (*tensors.begin())->sizes[dim];
  if (size == 0) return 0;
  for (const Tensor* tensor : tensors) size = std::max(size, tensor->sizes[dim]);
  return size;
}

// The matrix that a head of the result takes from a tensor that may have fewer batches or heads.
Matrix matrix_for_head(const Tensor& tensor, int64_t batch, int64_t head, int64_t heads) {
  return matrix_of(tensor,
                   batch % tensor.sizes[0] * tensor.strides[0] + head / (heads / tensor.sizes[1]) * tensor.strides[1]);
}

}  // namespace

Tensor attention(Context& context, const Tensor& query, const Tensor& key, const Tensor& value, const Tensor* mask,
                 bool is_causal, float scale) {
  require(query.sizes.size() == 4 && key.sizes.size() == 4 && value.sizes.size() == 4,
          "a tensor has the wrong number of dimensions");
  require(key.sizes[3] == query.sizes[3] && key.sizes[2] == value.sizes[2],
          "the sizes of the query, the key and the value do not match");
  std::optional<Tensor> masks;
  if (mask != nullptr) {
    masks = *mask;
    while (masks->sizes.size() < 4) masks = masks->unsqueeze(0);
    masks = masks->expand({masks->sizes[0], masks->sizes[1], query.sizes[2], key.sizes[2]});
  }
  const auto tensors = {&query, &key, &value, masks ? &std::as_const(*masks) : &query};
  const int64_t batches = common_size(tensors, 0);
  const int64_t heads = common_size(tensors, 1);
  const int64_t queries = query.sizes[2];
  Tensor output = empty(context.pool(), {batches, queries, heads, value.sizes[3]}).permute({0, 2, 1, 3});
  if (output.numel() == 0 || value.numel() == 0) {
    std::fill_n(output.floats(), output.numel(), 0.0F);
    return output;
  }
  for (const Tensor* tensor : tensors) {
    require(
        (tensor->sizes[0] == 1 || tensor->sizes[0] == batches) && tensor->sizes[1] > 0 && heads % tensor->sizes[1] == 0,
        "the batches or the heads of the query, the key, the value and the mask do not match");
  }
  const Tensor rows = padded_rows(context.pool(), query);
  const int64_t wanted =
      task_count(context, 2 * static_cast<double>(output.numel()) * static_cast<double>(key.sizes[2]));
  // Each block of a head's queries packs the key and the value again, so there are no more than the threads need.
  const int64_t for_threads =
      divide_up(std::min<int64_t>(wanted, 2 * int64_t{context.threads.size()}), batches * heads);
  const int64_t blocks = std::min(for_threads, divide_up(queries, 64));
  const int64_t parts = batches * heads * blocks;
  const int64_t tasks = std::min(parts, wanted);
  context.threads.run(tasks, [&](int64_t task) {
    for (int64_t part = parts * task / tasks; part < parts * (task + 1) / tasks; ++part) {
      const int64_t block = part % blocks;
      const auto of = [&](const Tensor& tensor) {
        return matrix_for_head(tensor, part / blocks / heads, part / blocks % heads, heads);
      };
      // Without channels the scores are 0, whatever the scale is.
      const Head head{of(rows),
                      of(key),
                      of(value),
                      masks ? std::optional(of(*masks)) : std::nullopt,
                      of(output),
                      is_causal,
                      query.sizes[3] == 0 ? 1 : scale};
      attend(context.pool(), head, queries * block / blocks, queries * (block + 1) / blocks);
    }
  });
  return output;
}

}  // namespace crosstorch::runtime
