#include <algorithm>
#include <cstdio>
#include <cstring>

#include "base/element_type.hpp"
#include "base/error.hpp"
#include "model/safetensors.hpp"
#include "platform/file_replacement.hpp"

namespace crosstorch::runtime {
namespace {

std::size_t element_bytes(const NamedTensor& tensor) { return find_element_type(tensor.layout->type)->size; }

bool is_row_major(const compiled::StoredTensor& layout) {
  std::int64_t expected = 1;
  for (std::size_t dim = layout.sizes.size(); dim-- > 0; expected *= layout.sizes[dim]) {
    if (layout.sizes[dim] != 1 && layout.strides[dim] != expected) return false;
  }
  return true;
}

// Calls `visit` with the address of each element, in row-major order.
template <typename Visit>
void for_each_element(const compiled::StoredTensor& layout, std::size_t dim, std::byte* first, std::size_t width,
                      const Visit& visit) {
  for (std::int64_t index = 0; index < layout.sizes[dim]; ++index, first += layout.strides[dim] * width) {
    dim + 1 == layout.sizes.size() ? visit(first) : for_each_element(layout, dim + 1, first, width, visit);
  }
}

void append_row_major(const NamedTensor& tensor, FileReplacement& file) {
  const auto size = static_cast<std::size_t>(tensor.layout->bytes);
  if (is_row_major(*tensor.layout)) {
    file.append({tensor.data, size});
    return;
  }
  std::vector<std::byte> ordered(size);
  std::byte* next = ordered.data();
  const std::size_t width = element_bytes(tensor);
  for_each_element(*tensor.layout, 0, tensor.data, width,
                   [&](std::byte* each) { next = std::copy_n(each, width, next); });
  file.append(ordered);
}

std::string json_string(const std::string& text) {
  std::string result = "\"";
  for (const char each : text) {
    char escaped[8];
    const bool is_plain = static_cast<unsigned char>(each) >= ' ' && each != '"' && each != '\\';
    std::snprintf(escaped, sizeof escaped, is_plain ? "%c" : "\\u%04x", each);
    result += escaped;
  }
  return result + '"';
}

std::string header_entry(const NamedTensor& tensor, std::uint64_t offset) {
  const std::string type = safetensors_type(tensor.layout->type);
  if (type.empty()) throw Error(Cause::kUnsupported, "safetensors has no type for the tensor " + tensor.name);
  std::string shape;
  for (const std::int64_t size : tensor.layout->sizes) shape += (shape.empty() ? "" : ",") + std::to_string(size);
  return json_string(tensor.name) + R"(:{"dtype":")" + type + R"(","shape":[)" + shape + R"(],"data_offsets":[)" +
         std::to_string(offset) + "," + std::to_string(offset + tensor.layout->bytes) + "]}";
}

std::string header_of(const Metadata& metadata, const std::vector<NamedTensor>& tensors) {
  std::string items;
  for (const auto& [key, value] : metadata)
    items += (items.empty() ? "" : ",") + json_string(key) + ":" + json_string(value);
  std::string header = R"({"__metadata__":{)" + items + "}";
  std::uint64_t offset = 0;
  for (const NamedTensor& tensor : tensors) {
    header += "," + header_entry(tensor, offset);
    offset += tensor.layout->bytes;
  }
  header += "}";
  return header.append((8 - (header.size() % 8)) % 8, ' ');
}

}  // namespace

std::string safetensors_type(std::int32_t type) {
  static constexpr std::pair<std::int32_t, const char*> kNames[] = {
      {type_bool, "BOOL"},   {type_uint8, "U8"},     {type_int8, "I8"},       {type_uint16, "U16"},
      {type_int16, "I16"},   {type_uint32, "U32"},   {type_int32, "I32"},     {type_uint64, "U64"},
      {type_int64, "I64"},   {type_float16, "F16"},  {type_bfloat16, "BF16"}, {type_float32, "F32"},
      {type_float64, "F64"}, {type_complex64, "C64"}};
  for (const auto& [code, name] : kNames) {
    if (code == type) return name;
  }
  return "";
}

void write_safetensors(const std::string& path, const Metadata& metadata, std::vector<NamedTensor> tensors) {
  // The format allows no gaps, so wider elements come first to stay aligned.
  std::sort(tensors.begin(), tensors.end(), [](const NamedTensor& a, const NamedTensor& b) {
    return element_bytes(a) != element_bytes(b) ? element_bytes(a) > element_bytes(b) : a.name < b.name;
  });
  const std::string header = header_of(metadata, tensors);
  const std::uint64_t length = header.size();
  FileReplacement file(path);
  file.append(std::as_bytes(std::span(&length, 1)));
  file.append(std::as_bytes(std::span(header)));
  for (const NamedTensor& tensor : tensors) append_row_major(tensor, file);
  file.commit();
}

void copy_from_row_major(std::span<const std::byte> source, const NamedTensor& tensor) {
  if (is_row_major(*tensor.layout)) {
    std::copy(source.begin(), source.end(), tensor.data);
    return;
  }
  const std::size_t width = element_bytes(tensor);
  for_each_element(*tensor.layout, 0, tensor.data, width, [&](std::byte* each) {
    std::memcpy(each, source.data(), width);
    source = source.subspan(width);
  });
}

}  // namespace crosstorch::runtime
