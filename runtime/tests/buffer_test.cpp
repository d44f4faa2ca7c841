#include "tensor/buffer.hpp"

#include <optional>

#include "check.hpp"

namespace {

using crosstorch::runtime::Buffer;
using crosstorch::runtime::BufferPool;

void reuses_blocks() {
  const auto pool = std::make_shared<BufferPool>();
  const std::byte* first = Buffer(pool.get(), 10'000).data();
  pool->trim();
  const Buffer second(pool.get(), 9'000);
  const Buffer third(pool.get(), 9'000);
  EXPECT(second.data() == first && third.data() != first);
}

void is_bounded() {
  const auto pool = std::make_shared<BufferPool>();
  for (size_t size = 1000; size <= 100'000; size += 1000) {
    const Buffer buffer(pool.get(), size);
    EXPECT(pool->held_bytes() <= 2 * size + 1000);
  }
  for (int call = 0; call < 2; ++call) {
    const Buffer small(pool.get(), 100);
    pool->trim();
  }
  EXPECT(pool->held_bytes() < 1000);
}

void rounds_to_huge_pages() {
  for (size_t size = 500'000; size < 9'000'000; size += 250'000) {
    const auto pool = std::make_shared<BufferPool>();
    const Buffer buffer(pool.get(), size);
    buffer.data()[size + crosstorch::runtime::kPadding - 1] = {};
    EXPECT(pool->held_bytes() <= size / 3 * 4 + 100);
    EXPECT(size < 1'600'000 || reinterpret_cast<uintptr_t>(buffer.data()) % (2 << 20) == 0);
  }
}

void outlives_the_owner() {
  auto pool = std::make_shared<BufferPool>();
  const std::weak_ptr<BufferPool> watcher = pool;
  std::optional<Buffer> buffer(std::in_place, pool.get(), 100);
  pool.reset();
  EXPECT(!watcher.expired());
  buffer.reset();
  EXPECT(watcher.expired());
}

}  // namespace

void test_buffer() {
  check("large blocks start on huge pages and waste little", rounds_to_huge_pages);
  check("the pool reuses blocks", reuses_blocks);
  check("the pool is bounded when sizes vary", is_bounded);
  check("a buffer outlives its pool's owner", outlives_the_owner);
}
