// torch's mm, bmm, addmm and baddbmm.
#pragma once

#include "parallel/context.hpp"
#include "tensor/tensor.hpp"

namespace crosstorch::runtime {

// Sets the output to beta * addend + alpha * left @ right, for matrices or for batches of them. As in torch, the
// addend is not read if beta is 0, and may then be null. It may also be the output itself. The matrices are not read
// if alpha is 0.
void matmul(Context& context, const Tensor& output, const Tensor* addend, const Tensor& left, const Tensor& right,
            double beta, double alpha);

}  // namespace crosstorch::runtime
