#include "tensor/buffer.hpp"

#include <algorithm>
#include <new>

#include "platform/pages.hpp"

#if __has_include(<sanitizer/asan_interface.h>)
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(start, size)
#define ASAN_UNPOISON_MEMORY_REGION(start, size)
#endif

namespace crosstorch::runtime {
namespace {

constexpr std::size_t kAlignment = 64;
constexpr std::size_t kLargeBlock = 2 << 20;

Block new_block(std::size_t size, std::size_t alignment = kAlignment) {
  return {static_cast<std::byte*>(::operator new(size, std::align_val_t{alignment})), {alignment}};
}

// A block gets whole huge pages if that adds at most a third to it.
std::size_t capacity_for(std::size_t size) {
  const std::size_t rest = (kLargeBlock - size % kLargeBlock) % kLargeBlock;
  return rest <= size / 3 && size < SIZE_MAX / 2 ? size + rest : size;
}

Block new_pooled_block(std::size_t capacity) {
  Block block = new_block(capacity, capacity >= kLargeBlock ? kLargeBlock : kAlignment);
  prefer_huge_pages(block.get(), capacity);
  return block;
}

}  // namespace

void BlockDeleter::operator()(std::byte* block) const noexcept {
  ::operator delete(block, std::align_val_t{alignment});
}

BufferPool::Position BufferPool::take(std::size_t size) {
  const std::lock_guard lock(mutex_);
  auto best = idle_.end();
  for (auto entry = idle_.begin(); entry != idle_.end(); ++entry) {
    const bool fits = entry->capacity >= size && entry->capacity / 2 <= size;
    // Of equal blocks, the one that was used last is the most likely to be in the CPU's cache.
    if (fits && (best == idle_.end() || entry->capacity <= best->capacity)) best = entry;
  }
  if (best == idle_.end()) {
    const std::size_t capacity = capacity_for(size);
    const std::size_t needed = used_bytes_ + capacity;
    for (; !idle_.empty() && (needed + idle_bytes_) / 2 > std::max(peak_bytes_, needed); idle_.pop_front()) {
      idle_bytes_ -= idle_.front().capacity;
    }
    best = used_.insert(used_.end(), {new_pooled_block(capacity), capacity, true});
    ASAN_POISON_MEMORY_REGION(best->block.get() + size, capacity - size);
  } else {
    idle_bytes_ -= best->capacity;
    used_.splice(used_.end(), idle_, best);
    ASAN_UNPOISON_MEMORY_REGION(best->block.get(), size);
  }
  used_bytes_ += best->capacity;
  peak_bytes_ = std::max(peak_bytes_, used_bytes_);
  return best;
}

void BufferPool::give_back(Position entry) noexcept {
  const std::lock_guard lock(mutex_);
  ASAN_POISON_MEMORY_REGION(entry->block.get(), entry->capacity);
  entry->is_recent = true;
  used_bytes_ -= entry->capacity;
  idle_bytes_ += entry->capacity;
  idle_.splice(idle_.end(), used_, entry);
}

void BufferPool::trim() noexcept {
  const std::lock_guard lock(mutex_);
  for (; !idle_.empty() && !idle_.front().is_recent; idle_.pop_front()) idle_bytes_ -= idle_.front().capacity;
  for (Entry& entry : idle_) entry.is_recent = false;
}

std::size_t BufferPool::held_bytes() const {
  const std::lock_guard lock(mutex_);
  return used_bytes_ + idle_bytes_;
}

Buffer::Buffer(BufferPool* pool, std::size_t size) {
  if (pool == nullptr) {
    own_ = new_block(size + kPadding);
    data_ = own_.get();
  } else {
    pool_ = pool->shared_from_this();
    entry_ = pool->take(size + kPadding);
    data_ = entry_->block.get();
  }
}

Buffer::~Buffer() {
  if (pool_ != nullptr) pool_->give_back(entry_);
}

}  // namespace crosstorch::runtime
