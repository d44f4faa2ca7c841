#include "kernels/fourier.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

#include "base/error.hpp"
#include "tensor/copy.hpp"

namespace crosstorch::runtime {
namespace {

// std::complex multiplies through a function of the compiler's support library, which is several times slower.
struct Phasor {
  Phasor operator+(Phasor other) const { return {real + other.real, imaginary + other.imaginary}; }
  Phasor operator-(Phasor other) const { return {real - other.real, imaginary - other.imaginary}; }
  Phasor operator*(Phasor other) const {
    return {real * other.real - imaginary * other.imaginary, real * other.imaginary + imaginary * other.real};
  }
  Phasor conjugate() const { return {real, -imaginary}; }

  double real = 0;
  double imaginary = 0;
};

// exp(-2 pi i * step / steps)
Phasor root_of_unity(uint64_t step, uint64_t steps) {
  const double angle = -2 * std::numbers::pi * static_cast<double>(step % steps) / static_cast<double>(steps);
  return {std::cos(angle), std::sin(angle)};
}

// The forward transform. A length that is no power of two becomes a convolution by Bluestein's method.
class FourierPlan {
 public:
  explicit FourierPlan(size_t length) : size_(std::has_single_bit(length) ? length : std::bit_ceil(2 * length - 1)) {
    for (size_t step = 0; step < size_ / 2; ++step) roots_.push_back(root_of_unity(step, size_));
    if (size_ == length) return;
    filter_.resize(size_);
    const Phasor scale{1 / static_cast<double>(size_)};
    for (uint64_t index = 0; index < length; ++index) {
      chirp_.push_back(root_of_unity(index * index, 2 * uint64_t{length}));
      filter_[index] = filter_[(size_ - index) % size_] = chirp_.back().conjugate() * scale;
    }
    in_halves(filter_);
  }

  void apply(std::vector<Phasor>& values) {
    if (chirp_.empty()) {
      in_halves(values);
      return;
    }
    for (size_t index = 0; index < chirp_.size(); ++index) values[index] = values[index] * chirp_[index];
    values.resize(size_);
    in_halves(values);
    for (size_t index = 0; index < size_; ++index) values[index] = (values[index] * filter_[index]).conjugate();
    in_halves(values);
    values.resize(chirp_.size());
    for (size_t index = 0; index < chirp_.size(); ++index) values[index] = values[index].conjugate() * chirp_[index];
  }

 private:
  // Stockham's radix-2 transform of size_ values.
  void in_halves(std::vector<Phasor>& values) {
    scratch_.resize(size_);
    for (size_t stride = 1; stride < size_; stride *= 2, values.swap(scratch_)) {
      for (size_t first = 0; first < size_ / 2; first += stride) {
        for (size_t index = first; index < first + stride; ++index) {
          scratch_[first + index] = values[index] + values[index + size_ / 2];
          scratch_[first + index + stride] = (values[index] - values[index + size_ / 2]) * roots_[first];
        }
      }
    }
  }

  size_t size_;
  std::vector<Phasor> roots_;
  std::vector<Phasor> chirp_;
  std::vector<Phasor> filter_;
  std::vector<Phasor> scratch_;
};

// The inverse transform is the forward one with the two parts exchanged before and after.
template <typename Real>
void transform_rows(const Tensor& tensor, bool is_inverse) {
  const size_t real = is_inverse ? 1 : 0;
  std::vector<Phasor> values(tensor.sizes[tensor.sizes.size() - 2]);
  FourierPlan plan(values.size());
  auto* row = reinterpret_cast<Real*>(tensor.data());
  for (const Real* end = row + tensor.numel(); row != end; row += 2 * values.size()) {
    for (size_t index = 0; index < values.size(); ++index) {
      values[index] = {row[2 * index + real], row[2 * index + 1 - real]};
    }
    plan.apply(values);
    for (size_t index = 0; index < values.size(); ++index) {
      row[2 * index + real] = static_cast<Real>(values[index].real);
      row[2 * index + 1 - real] = static_cast<Real>(values[index].imaginary);
    }
  }
}

}  // namespace

Tensor fourier_transform(BufferPool* pool, const Tensor& input, bool is_inverse) {
  require(input.sizes.size() >= 2 && input.sizes.back() == 2, "a Fourier transform needs pairs of numbers");
  Tensor result = contiguous_copy(pool, input);
  if (result.numel() == 0) return result;
  if (input.type == type_float32) {
    transform_rows<float>(result, is_inverse);
  } else {
    require(input.type == type_float64, "only float32 and float64 can be transformed", Cause::kUnsupported);
    transform_rows<double>(result, is_inverse);
  }
  return result;
}

}  // namespace crosstorch::runtime
