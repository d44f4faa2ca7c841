#include "kernels/indexed_sums.hpp"

#include <algorithm>
#include <functional>

#include "base/error.hpp"
#include "tensor/copy.hpp"

namespace crosstorch::runtime {

Tensor indexed_sums(Context& context, const Tensor& values, const Tensor& index, int64_t size) {
  require(values.sizes.size() == 3 && index.type == type_int64, "the values or the index of a sum have the wrong form");
  const int64_t count = values.sizes[1];
  const int64_t channels = values.sizes[2];
  const Tensor terms = contiguous(context.pool(), values);
  const Tensor places = index.expand(values.sizes);
  Tensor result = empty(context.pool(), {values.sizes[0], size, channels});
  context.threads.run(channels == 0 ? 0 : values.sizes[0], [&](int64_t batch) {
    float* sums = result.floats() + batch * size * channels;
    std::fill_n(sums, size * channels, 0.0F);
    const int64_t step = places.strides[2];
    const int64_t run = step == 0 ? channels : 1;
    for (int64_t row = 0; row < count; ++row) {
      const float* term = terms.floats() + (batch * count + row) * channels;
      const int64_t* place =
          reinterpret_cast<const int64_t*>(places.data()) + batch * places.strides[0] + row * places.strides[1];
      for (int64_t channel = 0; channel < channels; channel += run, place += step) {
        require(*place >= 0 && *place < size, "index out of bounds");
        float* sum = sums + *place * channels + channel;
        if (step != 0) {
          *sum += term[channel];
        } else {
          std::transform(sum, sum + run, term, sum, std::plus<>());
        }
      }
    }
  });
  return result;
}

}  // namespace crosstorch::runtime
