// mm, bmm, addmm and baddbmm.
#include "check.hpp"
#include "side.hpp"

namespace {

// Sometimes one matrix serves the whole batch.
Handle batch_of_matrices(Side& side, const Sizes& sizes) {
  Handle tensor = side.with_special_values(side.operand(sizes));
  if (side.between(0, 3) != 0) return tensor;
  Sizes strides = side.strides(tensor);
  strides[0] = 0;
  CALL(side, aoti_torch__reinterpret_tensor, tensor, 3, sizes.data(), strides.data(), 0, &tensor);
  return side.keep(tensor);
}

void multiply_all(Side& side, int64_t batch, int64_t m, int64_t k, int64_t n) {
  const double beta = static_cast<double>(side.between(0, 2)) / 2;
  const double alpha = static_cast<double>(side.between(1, 2)) / 2;
  Handle output = side.tensor({m, n});
  Handle left = side.with_special_values(side.operand({m, k}));
  Handle right = side.with_special_values(side.operand({k, n}));
  Handle addend = side.with_special_values(side.operand({n}));
  CALL(side, aoti_torch_cpu_mm_out, output, left, right);
  side.record(output);
  CALL(side, aoti_torch_cpu_addmm_out, output, side.either() ? addend : output, left, right, beta, alpha);
  side.record(output);
  output = side.tensor({batch, m, n});
  left = batch_of_matrices(side, {batch, m, k});
  right = batch_of_matrices(side, {batch, k, n});
  CALL(side, aoti_torch_cpu_bmm_out, output, left, right);
  side.record(output);
  CALL(side, aoti_torch_cpu_baddbmm_out, output, side.operand({batch, m, 1}), left, right, beta, alpha);
  side.record(output);
}

void products(Side& side) {
  const Sizes sizes = {side.between(0, 3), side.between(0, 12), side.between(0, 20), side.between(0, 80)};
  multiply_all(side, sizes[0], sizes[1], sizes[2], sizes[3]);
}

void large_products(Side& side) { multiply_all(side, 2, side.either() ? 4 : 23, 150, 210); }

void product_times_zero(Side& side) {
  Handle square = side.tensor({2, 2});
  side.for_each(square, [](float& value) { value = NAN; });
  Handle output = side.empty({2, 2});
  Handle addend = side.tensor({2, 2});
  // Some of the BLAS libraries under libtorch do read the matrices, so its side has only the addend.
  if (side.is_runtime) CALL(side, aoti_torch_cpu_addmm_out, output, addend, square, square, 1, 0);
  side.record(side.is_runtime ? output : addend);
}

}  // namespace

void test_matmul() {
  compare("products", 100, products, kTolerance);
  compare("large products", 6, large_products, kTolerance);
  compare("a product times zero", 1, product_times_zero);
}
