#include <dnnl.h>

#include <vector>

#include "check.hpp"

namespace selftest {
namespace {

const Check kOnednn("onednn.gemm", [] {
  constexpr int kRows = 37, kInner = 29, kColumns = 41;
  const Values a = noise(kRows * kInner, 1), b = noise(kInner * kColumns, 2);
  const std::vector<float> left(a.begin(), a.end()), right(b.begin(), b.end());
  std::vector<float> product(kRows * kColumns);
  expect(dnnl_sgemm('N', 'N', kRows, kColumns, kInner, 1, left.data(), kInner, right.data(), kColumns, 0,
                    product.data(), kColumns) == dnnl_success,
         "dnnl_sgemm failed");
  expect_close("sgemm", {product.begin(), product.end()}, matrix_product(a, b, kInner), 1e-4);
});

}  // namespace
}  // namespace selftest
