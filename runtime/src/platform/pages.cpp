#include "platform/pages.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <memory>

namespace crosstorch::runtime {
namespace {

void advise(void* start, std::size_t size, std::size_t page, int advice) {
  if (std::align(page, page, start, size) != nullptr) madvise(start, size / page * page, advice);
}

}  // namespace

void release_pages(const void* start, std::size_t size) {
  advise(const_cast<void*>(start), size, getpagesize(), MADV_DONTNEED);
}

void prefer_huge_pages([[maybe_unused]] void* start, [[maybe_unused]] std::size_t size) {
#ifdef MADV_HUGEPAGE
  constexpr std::size_t kHugePage = 2 << 20;
  advise(start, size, kHugePage, MADV_HUGEPAGE);
#endif
}

}  // namespace crosstorch::runtime
