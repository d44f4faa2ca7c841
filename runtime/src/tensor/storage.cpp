#include "tensor/storage.hpp"

#include "platform/pages.hpp"

namespace crosstorch::runtime {

Storage::Storage(Kind kind, BufferPool* pool, std::size_t size)
    : kind_(kind), buffer_(std::in_place, pool, size), data_(buffer_->data()), size_(size) {
  if (is_weight()) prefer_huge_pages(data_, size);
}

Storage::Storage(Kind kind, void* data, std::size_t size)
    : kind_(kind), data_(static_cast<std::byte*>(data)), size_(size) {}

void Storage::release(const void* start, std::size_t size) const {
  if (kind_ == Kind::kMappedWeight) release_pages(start, size);
}

}  // namespace crosstorch::runtime
