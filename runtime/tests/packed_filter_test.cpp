// What is kept of a weight, and what is released.
#include "kernels/packed_filter.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "aoti/backend.hpp"
#include "check.hpp"
#include "kernels/linear.hpp"

namespace runtime = crosstorch::runtime;

namespace {

runtime::Handle square_weight(const void* data, int64_t size, bool is_mapped) {
  return runtime::weight_tensor(data, {runtime::type_float32, runtime::Shape{size, size}, runtime::Shape{size, 1}},
                                is_mapped);
}

void packs_once() {
  const std::vector<float> values(40 * 41, 1);
  const runtime::Handle weight = square_weight(values.data(), 40, false);
  for (int instance = 0; instance < 3; ++instance) {
    runtime::Context context(1);
    const runtime::Tensor bias = runtime::empty(nullptr, {40});
    std::fill_n(bias.floats(), 40, instance);
    EXPECT(runtime::linear(context, *weight, *weight, &bias, {}).floats()[0] == static_cast<float>(40 + instance));
  }
  EXPECT(weight->storage->packed.size() == 1);
  // Slices of a weight that differ in each call do not pile up.
  runtime::Context context(1);
  for (int64_t rows = 39; rows > 20; --rows) {
    EXPECT(runtime::linear(context, *weight, weight->slice(0, 0, rows), nullptr, {}).floats()[0] == 40);
  }
  EXPECT(weight->storage->packed.size() < 6);
}

// The pages of a range that are in the process's memory.
int64_t resident_pages(const void* start, size_t size) {
  std::vector<uint64_t> entries(size / getpagesize());
  const int file = open("/proc/self/pagemap", O_RDONLY);
  const auto position = static_cast<off64_t>(reinterpret_cast<uintptr_t>(start) / getpagesize() * sizeof(uint64_t));
  const ssize_t count = pread64(file, entries.data(), entries.size() * sizeof(uint64_t), position);
  close(file);
  EXPECT(count > 0);
  return std::ranges::count_if(entries, [](uint64_t entry) { return entry >> 63 != 0; });
}

void releases_mapped_pages() {
  constexpr int64_t kSize = 512;
  const std::vector<float> values(kSize * (kSize + 1), 1);
  const size_t bytes = values.size() * sizeof(float);
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::tmpfile(), std::fclose);
  EXPECT(file != nullptr && write(fileno(file.get()), values.data(), bytes) == static_cast<ssize_t>(bytes));
  void* mapping = mmap(nullptr, bytes, PROT_READ, MAP_PRIVATE, fileno(file.get()), 0);
  runtime::Context context(2);
  const runtime::Tensor input = square_weight(values.data(), kSize, false)->slice(0, 0, 1);
  for (const bool is_mapped : {false, true}) {
    EXPECT(runtime::linear(context, input, *square_weight(mapping, kSize, is_mapped), nullptr, {}).floats()[0] ==
           kSize);
    EXPECT((resident_pages(mapping, kSize * kSize * sizeof(float)) == 0) == is_mapped);
  }
  munmap(mapping, bytes);
}

}  // namespace

void test_packed_filter() {
  check("a weight is packed once", packs_once);
  check("a packed weight's pages are released", releases_mapped_pages);
}
