// Scaled dot-product attention.
#pragma once

#include "parallel/context.hpp"
#include "tensor/tensor.hpp"

namespace crosstorch::runtime {

// The tensors are [batch, heads, tokens, channels], and the mask, which may be null, is added to the scores. All
// broadcast in the batch and the heads, and the key's and the value's heads may also be any divisor of the result's.
// The result lies in memory as [batch, tokens, heads, channels]. The key and the value are never copied whole, and for
// a few queries they are not packed either.
Tensor attention(Context& context, const Tensor& query, const Tensor& key, const Tensor& value, const Tensor* mask,
                 bool is_causal, float scale);

}  // namespace crosstorch::runtime
