#include "platform/pages.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <memory>

namespace crosstorch::runtime {
namespace {

constexpr std::size_t kHugePage = 2 << 20;

void advise(void* start, std::size_t size, std::size_t page, int advice) {
  if (std::align(page, page, start, size) != nullptr) madvise(start, size / page * page, advice);
}

}  // namespace

void release_pages(const void* start, std::size_t size) {
  advise(const_cast<void*>(start), size, getpagesize(), MADV_DONTNEED);
}

void prefer_huge_pages(void* start, std::size_t size) { advise(start, size, kHugePage, MADV_HUGEPAGE); }

}  // namespace crosstorch::runtime
