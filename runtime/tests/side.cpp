#include "side.hpp"

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <numeric>
#include <stdexcept>
#include <string>

#include "aoti/backend.hpp"
#include "check.hpp"

namespace runtime = crosstorch::runtime;

namespace {

void* libtorch = nullptr;

int64_t span_of(const Sizes& sizes, const Sizes& strides) {
  if (std::ranges::count(sizes, 0) != 0) return 0;
  int64_t span = 1;
  for (size_t dim = 0; dim < sizes.size(); ++dim) span += (sizes[dim] - 1) * strides[dim];
  return span;
}

void visit_from(size_t dim, float* data, const Sizes& sizes, const Sizes& strides,
                const std::function<void(float&)>& visit) {
  if (dim == sizes.size()) {
    visit(*data);
    return;
  }
  for (int64_t index = 0; index < sizes[dim]; ++index)
    visit_from(dim + 1, data + index * strides[dim], sizes, strides, visit);
}

// Empty if the two sides agree.
std::string difference(runtime::Executor& executor, unsigned seed, const std::function<void(Side&)>& run_case,
                       double tolerance) {
  Side own(true, seed);
  Side torch(false, seed);
  for (Side* side : {&torch, &own}) {
    const std::string message = message_of([&] { executor.run([&] { run_case(*side); }); });
    if (!message.empty()) return (side->is_runtime ? "the runtime: " : "libtorch: ") + message;
  }
  if (torch.results.empty() || own.results.size() != torch.results.size()) return "the numbers of results differ";
  for (size_t index = 0; index < torch.results.size(); ++index) {
    const double found = own.results[index];
    const double expected = torch.results[index];
    if (found == expected || (std::isnan(found) && std::isnan(expected))) continue;
    if (std::isfinite(expected) && std::abs(found - expected) <= tolerance * (1 + std::abs(expected))) continue;
    return "result " + std::to_string(index) + " is " + std::to_string(found) + ", not " + std::to_string(expected);
  }
  return "";
}

}  // namespace

void compare(const char* name, unsigned count, const std::function<void(Side&)>& run_case, double tolerance) {
  const char* factor = std::getenv("MORE_SEEDS");
  if (factor != nullptr) count *= std::stoi(factor);
  check(name, [&] {
    // Three threads share out few of the sizes evenly.
    const std::array executors = {runtime::Executor::create(3), runtime::Executor::create(1)};
    for (unsigned seed = 0; seed < count; ++seed) {
      const std::string problem = difference(*executors[seed % 4 / 3], seed, run_case, tolerance);
      if (!problem.empty()) throw std::logic_error("seed " + std::to_string(seed) + ": " + problem);
    }
  });
}

void open_libtorch(const char* path) {
  // This program does not export the runtime's functions, so libtorch calls its own.
  libtorch = dlopen(path, RTLD_LAZY);
  if (libtorch == nullptr) throw std::runtime_error(dlerror());
}

void* torch_symbol(const char* name) {
  void* symbol = dlsym(libtorch, name);
  if (symbol == nullptr) throw std::runtime_error(std::string("libtorch lacks ") + name);
  return symbol;
}

void require_success(const char* name, int32_t status) {
  if (status != 0) throw std::runtime_error(std::string(name) + " failed");
}

Side::~Side() {
  for (Handle tensor : tensors_) delete_(tensor);
}

Sizes Side::any_strides(const Sizes& sizes) {
  std::vector<size_t> order(sizes.size());
  std::iota(order.rbegin(), order.rend(), 0);
  for (int64_t last = either() ? std::ssize(order) - 1 : 0; last > 0; --last)
    std::swap(order[last], order[between(0, last)]);
  const int64_t largest_gap = between(0, 3) / 3;
  Sizes strides(sizes.size());
  int64_t stride = 1 + between(0, largest_gap);
  for (size_t dim : order) {
    strides[dim] = stride;
    stride *= std::max<int64_t>(sizes[dim], 1) + between(0, largest_gap);
  }
  return strides;
}

Handle Side::tensor(const Sizes& sizes) {
  if (either()) return input(sizes);
  Handle tensor = nullptr;
  CALL(*this, aoti_torch_empty_strided, std::ssize(sizes), sizes.data(), any_strides(sizes).data(),
       aoti_torch_dtype_float32(), 0, -1, &tensor);
  return filled(tensor);
}

Handle Side::operand(const Sizes& sizes) {
  const int64_t kind = between(0, 3);
  if (kind == 0) return weight(sizes);
  if (kind > 1) return tensor(sizes);
  const Sizes strides = any_strides(sizes);
  if (is_runtime) return filled(runtime::state_tensor({aoti_torch_dtype_float32(), sizes, strides}).release());
  Handle tensor = nullptr;
  CALL(*this, aoti_torch_empty_strided, std::ssize(sizes), sizes.data(), strides.data(), aoti_torch_dtype_float32(), 0,
       -1, &tensor);
  return filled(tensor);
}

char* Side::before_unreadable_page(size_t bytes) {
  const size_t page = getpagesize();
  const size_t readable = (bytes / page + 1) * page;
  auto* memory = static_cast<char*>(mmap(nullptr, readable + page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  require_success("mprotect", mprotect(memory, readable, PROT_READ | PROT_WRITE));
  mappings_.emplace_back(memory, [=](void* start) { munmap(start, readable + page); });
  // The gaps and the padding hold NaN, which shows in a result that depends on them.
  std::memset(memory, 0xff, readable);
  return memory + readable - bytes;
}

Handle Side::input(const Sizes& sizes) {
  const Sizes strides = any_strides(sizes);
  const int64_t offset = between(0, 3);
  char* memory = before_unreadable_page((offset + span_of(sizes, strides)) * sizeof(float));
  Handle tensor = nullptr;
  CALL(*this, aoti_torch_create_tensor_from_blob, memory, std::ssize(sizes), sizes.data(), strides.data(), offset,
       aoti_torch_dtype_float32(), 0, -1, &tensor);
  return filled(tensor);
}

Handle Side::weight(const Sizes& sizes) {
  const Sizes strides = any_strides(sizes);
  char* memory = before_unreadable_page(span_of(sizes, strides) * sizeof(float) + 64);
  const int32_t type = aoti_torch_dtype_float32();
  if (is_runtime) return filled(runtime::weight_tensor(memory, {type, sizes, strides}, false).release());
  Handle tensor = nullptr;
  CALL(*this, aoti_torch_create_tensor_from_blob, memory, std::ssize(sizes), sizes.data(), strides.data(), 0, type, 0,
       -1, &tensor);
  return filled(tensor);
}

Handle Side::empty(const Sizes& sizes, int32_t type) {
  Sizes strides(sizes.size());
  std::exclusive_scan(sizes.rbegin(), sizes.rend(), strides.rbegin(), int64_t{1}, std::multiplies<>());
  Handle tensor = nullptr;
  CALL(*this, aoti_torch_empty_strided, std::ssize(sizes), sizes.data(), strides.data(), type, 0, -1, &tensor);
  return keep(tensor);
}

Handle Side::expanded(Handle tensor, const Sizes& sizes) {
  Handle copy = empty(sizes);
  CALL(*this, aoti_torch_copy_, copy, tensor, 0);
  return copy;
}

Handle Side::strided_copy(Handle tensor, int32_t type) {
  const Sizes shape = sizes(tensor);
  Handle copy = nullptr;
  CALL(*this, aoti_torch_empty_strided, std::ssize(shape), shape.data(), any_strides(shape).data(), type, 0, -1, &copy);
  CALL(*this, aoti_torch_copy_, keep(copy), tensor, 0);
  return copy;
}

Handle Side::with_special_values(Handle tensor) {
  if (between(0, 2) != 0) return tensor;
  int64_t count = 0;
  CALL(*this, aoti_torch_get_numel, tensor, &count);
  const std::array<float, 3> values = {NAN, INFINITY, -INFINITY};
  for_each(tensor, [&](float& value) { value = between(0, count / 2) == 0 ? values[between(0, 2)] : value; });
  return tensor;
}

Handle Side::filled(Handle tensor) {
  // Integer arithmetic is several times faster than floating point under an emulator.
  for_each(tensor, [&](float& value) { value = static_cast<float>(static_cast<int32_t>(random_())) * 0x1p-31F; });
  return keep(tensor);
}

Sizes Side::sizes(Handle tensor) const {
  int64_t rank = 0;
  int64_t* values = nullptr;
  CALL(*this, aoti_torch_get_dim, tensor, &rank);
  CALL(*this, aoti_torch_get_sizes, tensor, &values);
  return {values, values + rank};
}

Sizes Side::strides(Handle tensor) const {
  int64_t* values = nullptr;
  CALL(*this, aoti_torch_get_strides, tensor, &values);
  return {values, values + sizes(tensor).size()};
}

void* Side::data(Handle tensor) const {
  void* data = nullptr;
  CALL(*this, aoti_torch_get_data_ptr, tensor, &data);
  return data;
}

void Side::for_each(Handle tensor, const std::function<void(float&)>& visit) const {
  if (std::ranges::count(sizes(tensor), 0) != 0) return;
  visit_from(0, static_cast<float*>(data(tensor)), sizes(tensor), strides(tensor), visit);
}

void Side::record(Handle tensor) {
  record(sizes(tensor));
  for_each(tensor, [&](float& value) { record(value); });
}

void Side::record_new(Handle result) { record(expanded(result, sizes(keep(result)))); }
