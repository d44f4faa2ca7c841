#include <algorithm>
#include <charconv>
#include <cstring>
#include <string_view>

#include "base/error.hpp"
#include "model/safetensors.hpp"

namespace crosstorch::runtime {
namespace {

// Reads the part of JSON that a header uses: objects, strings and lists of counts.
class JsonReader {
 public:
  JsonReader(std::string_view text, const std::string& path) : rest_(text), path_(path) {}

  [[noreturn]] void fail() const { throw Error(Cause::kBadFile, path_ + " has a damaged header"); }

  // Calls `read_value` with each key.
  template <typename Read>
  void object(const Read& read_value) {
    sequence('{', '}', [&] {
      const std::string key = string();
      expect(':');
      read_value(key);
    });
  }

  std::vector<std::int64_t> counts() {
    std::vector<std::int64_t> values;
    sequence('[', ']', [&] {
      skip_spaces();
      const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), values.emplace_back());
      if (error != std::errc() || values.back() < 0) fail();
      rest_.remove_prefix(end - rest_.data());
    });
    return values;
  }

  std::string string() {
    expect('"');
    std::string text;
    for (char each = next(); each != '"'; each = next()) each == '\\' ? add_escaped(text) : text.push_back(each);
    return text;
  }

 private:
  template <typename Read>
  void sequence(char opening, char closing, const Read& read_item) {
    expect(opening);
    if (take(closing)) return;
    do read_item();
    while (take(','));
    expect(closing);
  }

  void skip_spaces() { rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size())); }

  char next() {
    if (rest_.empty()) fail();
    const char first = rest_.front();
    rest_.remove_prefix(1);
    return first;
  }

  bool take(char wanted) {
    skip_spaces();
    return rest_.starts_with(wanted) && next() == wanted;
  }

  void expect(char wanted) {
    if (!take(wanted)) fail();
  }

  unsigned code_unit() {
    const char digits[] = {next(), next(), next(), next()};
    unsigned unit = 0;
    if (std::from_chars(digits, std::end(digits), unit, 16).ptr != std::end(digits)) fail();
    return unit;
  }

  void add_escaped(std::string& text) {
    const char kind = next();
    if (kind != 'u') {
      const std::size_t place = std::string_view("\"\\/bfnrt").find(kind);
      if (place == std::string_view::npos) fail();
      text += "\"\\/\b\f\n\r\t"[place];
      return;
    }
    unsigned code = code_unit();
    if (code >> 10 == 0x36) {
      if (next() != '\\' || next() != 'u') fail();
      code = 0x10000 + ((code & 0x3ffU) << 10) + (code_unit() & 0x3ffU);
    }
    constexpr unsigned kFirstBytes[] = {0, 0xc0, 0xe0, 0xf0};
    int more = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    text += static_cast<char>(kFirstBytes[more] | code >> (6 * more));
    while (more-- > 0) text += static_cast<char>(0x80U | (code >> (6 * more) & 0x3fU));
  }

  std::string_view rest_;
  const std::string& path_;
};

SafetensorsFile::Tensor read_entry(JsonReader& json, std::span<const std::byte> data, const std::string& path) {
  SafetensorsFile::Tensor tensor;
  std::vector<std::int64_t> offsets;
  json.object([&](const std::string& key) {
    if (key == "dtype") {
      tensor.type = json.string();
    } else if (key == "shape" || key == "data_offsets") {
      (key == "shape" ? tensor.shape : offsets) = json.counts();
    } else {
      json.fail();
    }
  });
  if (offsets.size() != 2 || offsets[0] > offsets[1]) json.fail();
  if (offsets[1] > std::ssize(data)) throw Error(Cause::kBadFile, path + " is truncated");
  tensor.bytes = data.subspan(offsets[0], offsets[1] - offsets[0]);
  return tensor;
}

}  // namespace

SafetensorsFile::SafetensorsFile(const std::string& path) : file(path) {
  std::uint64_t length = 0;
  const std::span<const std::byte> bytes = file.bytes();
  if (bytes.size() <= sizeof length || bytes[sizeof length] != std::byte{'{'}) {
    throw Error(Cause::kBadFile, path +
                                     " is not a safetensors file\n  help: write one with train, or with "
                                     "safetensors.torch.save_file(model.state_dict(), PATH)");
  }
  std::memcpy(&length, bytes.data(), sizeof length);
  if (length > bytes.size() - sizeof length) throw Error(Cause::kBadFile, path + " is truncated");
  JsonReader json({reinterpret_cast<const char*>(&bytes[sizeof length]), static_cast<std::size_t>(length)}, path);
  json.object([&](const std::string& name) {
    if (name == "__metadata__") {
      json.object([&](const std::string& key) { metadata[key] = json.string(); });
    } else if (!tensors.emplace(name, read_entry(json, bytes.subspan(sizeof length + length), path)).second) {
      json.fail();
    }
  });
}

}  // namespace crosstorch::runtime
