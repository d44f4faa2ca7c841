// The memory behind tensors.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "tensor/buffer.hpp"

namespace crosstorch::runtime {

class Storage {
 public:
  enum class Kind { kWeight, kMappedWeight, kState, kInput, kTemporary };

  // A part of a weight in the order that a kernel reads. It never changes.
  struct Packed {
    std::vector<std::int64_t> key;
    std::vector<float> bias;
    std::int64_t elements;  // Of the weight.
    std::shared_ptr<Storage> storage;
  };

  // Allocates the memory. The pool may be null.
  Storage(Kind kind, BufferPool* pool, std::size_t size);
  // Borrows the caller's memory.
  Storage(Kind kind, void* data, std::size_t size);

  Kind kind() const { return kind_; }
  std::byte* data() const { return data_; }
  std::size_t size() const { return size_; }
  bool is_weight() const { return kind_ == Kind::kWeight || kind_ == Kind::kMappedWeight; }
  // Whether kPadding readable bytes follow it.
  bool is_padded() const { return kind_ != Kind::kInput; }

  // If the memory is a mapped weight, lets this part of it leave the process until it is next read.
  void release(const void* start, std::size_t size) const;

  // All instances of a model share these.
  std::mutex packed_mutex;
  std::vector<Packed> packed;

 private:
  Kind kind_;
  std::optional<Buffer> buffer_;
  std::byte* data_;
  std::size_t size_;
};

}  // namespace crosstorch::runtime
