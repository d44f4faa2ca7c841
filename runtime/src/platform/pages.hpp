// Advice to the kernel about memory. It applies to the whole pages within a range, and the kernel may ignore it.
#pragma once

#include <cstddef>

namespace crosstorch::runtime {

// Lets the pages of a mapped file leave the process until they are next read.
void release_pages(const void* start, std::size_t size);

// Memory that is read on every call takes far fewer misses of the TLB with huge pages.
void prefer_huge_pages(void* start, std::size_t size);

}  // namespace crosstorch::runtime
