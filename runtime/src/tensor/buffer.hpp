// Blocks of memory, and the pool that lets a model's next call use the blocks of the last.
#pragma once

#include <cstddef>
#include <list>
#include <memory>
#include <mutex>

namespace crosstorch::runtime {

// Vector code may read this many bytes past the end of its data.
inline constexpr std::size_t kPadding = 64;

struct BlockDeleter {
  void operator()(std::byte* block) const noexcept;

  std::size_t alignment;
};
using Block = std::unique_ptr<std::byte, BlockDeleter>;

// malloc returns large blocks to the kernel, so without a pool each call would fault their pages in again.
// The pool holds at most twice the most memory that was in use at once. Any thread may use it.
class BufferPool : public std::enable_shared_from_this<BufferPool> {
 public:
  // Frees the idle blocks that were not used since the last time that this was called.
  void trim() noexcept;
  // In use or idle.
  std::size_t held_bytes() const;

 private:
  friend class Buffer;

  struct Entry {
    Block block;
    std::size_t capacity;
    bool is_recent;
  };
  using Position = std::list<Entry>::iterator;

  Position take(std::size_t size);
  void give_back(Position entry) noexcept;

  mutable std::mutex mutex_;
  std::list<Entry> used_;
  std::list<Entry> idle_;  // The one that has been idle longest is first.
  std::size_t used_bytes_ = 0;
  std::size_t idle_bytes_ = 0;
  std::size_t peak_bytes_ = 0;
};

// Memory that is aligned for any vector instruction and followed by kPadding readable bytes. It may outlive the owner
// of its pool.
class Buffer {
 public:
  // The pool may be null.
  Buffer(BufferPool* pool, std::size_t size);
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer();

  std::byte* data() const { return data_; }

 private:
  std::shared_ptr<BufferPool> pool_;
  BufferPool::Position entry_;
  Block own_;
  std::byte* data_ = nullptr;
};

}  // namespace crosstorch::runtime
