#include "npy.hpp"

#include <algorithm>
#include <cstring>
#include <optional>

namespace crosstorch::infer {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
// The spaces before the brace mark a file as infer's. Readers ignore them, and NumPy writes only one.
constexpr std::string_view kOwnEnding = "),       }";
constexpr std::size_t kMostDimensions = 64;

// As in "f4", or empty if NumPy lacks the type.
std::string numpy_code(ct_type type) {
  const char* name = ct_type_name(type);
  if (name == nullptr || type == CT_BFLOAT16 || std::strchr(name, '_') != nullptr) return "";
  return name[0] + std::to_string(ct_type_size(type));
}

ct_type type_of_code(std::string_view code) {
  for (ct_type type = CT_UINT8; type <= CT_UINT64; ++type) {
    if (!code.empty() && numpy_code(type) == code) return type;
  }
  throw BadInput("its elements are not numbers of a type that torch has");
}

struct Header {
  std::optional<ct_type> type;
  bool is_big_endian = false;
  std::optional<bool> is_fortran_order;
  std::optional<std::vector<std::int64_t>> shape;
};

// Reads the Python dictionary that describes the array. Its keys may come in any order.
class HeaderParser {
 public:
  explicit HeaderParser(std::string_view text) : rest_(text) {}

  Header parse() {
    Header header;
    expect("{");
    while (!take("}")) {
      read_item(header);
      if (!take(",") && !next_is("}")) fail();
    }
    skip_spaces();
    if (!rest_.empty() || !header.type || !header.is_fortran_order.has_value() || !header.shape) fail();
    return header;
  }

 private:
  [[noreturn]] static void fail() { throw BadInput("its header is damaged"); }

  void skip_spaces() { rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size())); }

  bool next_is(std::string_view word) {
    skip_spaces();
    return rest_.starts_with(word);
  }

  bool take(std::string_view word) {
    if (!next_is(word)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }

  void expect(std::string_view word) {
    if (!take(word)) fail();
  }

  std::string_view read_string() {
    if (!next_is("'") && !next_is("\"")) fail();
    const std::size_t end = rest_.find(rest_[0], 1);
    if (end == std::string_view::npos) fail();
    const std::string_view text = rest_.substr(1, end - 1);
    rest_.remove_prefix(end + 1);
    return text;
  }

  std::int64_t read_size() {
    skip_spaces();
    const std::size_t digits = rest_.find_first_not_of("0123456789");
    if (digits == 0 || digits > 18) fail();
    std::int64_t size = 0;
    for (const char digit : rest_.substr(0, digits)) size = (size * 10) + (digit - '0');
    rest_.remove_prefix(digits);
    take("L");  // Python 2 wrote this after a long integer.
    return size;
  }

  std::vector<std::int64_t> read_shape() {
    std::vector<std::int64_t> shape;
    expect("(");
    while (!take(")")) {
      shape.push_back(read_size());
      if (shape.size() > kMostDimensions || (!take(",") && !next_is(")"))) fail();
    }
    return shape;
  }

  void read_type(Header& header) {
    if (next_is("[")) throw BadInput("its elements are records, and not numbers");
    std::string_view code = read_string();
    header.is_big_endian = code.starts_with('>');
    if (code.find_first_of("<>|=") == 0) code.remove_prefix(1);
    header.type = type_of_code(code);
  }

  void read_item(Header& header) {
    const std::string_view key = read_string();
    expect(":");
    if (key == "descr") {
      read_type(header);
    } else if (key == "shape") {
      header.shape = read_shape();
    } else if (key == "fortran_order") {
      header.is_fortran_order = take("True");
      if (!*header.is_fortran_order) expect("False");
    } else {
      fail();
    }
  }

  std::string_view rest_;
};

std::string_view take_bytes(std::string_view& file, std::size_t count) {
  if (count > file.size()) throw BadInput("it is truncated");
  const std::string_view bytes = file.substr(0, count);
  file.remove_prefix(count);
  return bytes;
}

Header take_header(std::string_view& file) {
  if (file.empty()) throw BadInput("it is empty");
  if (file.starts_with("PK")) throw BadInput("it is a zip archive; save each array with numpy.save");
  if (!kMagic.starts_with(file.substr(0, kMagic.size()))) throw BadInput("it is not a file from numpy.save");
  const int version = static_cast<unsigned char>(take_bytes(file, kMagic.size() + 2)[kMagic.size()]);
  if (version < 1 || version > 3) throw BadInput("its format is " + std::to_string(version) + ", and not 1, 2 or 3");
  const std::size_t width = version == 1 ? 2 : 4;
  std::uint32_t length = 0;
  std::memcpy(&length, take_bytes(file, width).data(), width);
  return HeaderParser(take_bytes(file, length)).parse();
}

// A damaged shape must not cause a huge allocation, so the size is computed without overflow and checked first.
void require_data(const Header& header, std::uint64_t available) {
  const std::vector<std::int64_t>& shape = *header.shape;
  if (std::count(shape.begin(), shape.end(), 0) > 0) return;
  std::uint64_t elements = available / ct_type_size(*header.type);
  for (const std::int64_t size : shape) elements /= size;
  if (elements == 0) throw BadInput("it is truncated");
}

void swap_byte_order(Array& array) {
  const bool is_complex = array.type == CT_COMPLEX64 || array.type == CT_COMPLEX128;
  const auto width = static_cast<std::ptrdiff_t>(ct_type_size(array.type) / (is_complex ? 2 : 1));
  for (auto number = array.bytes.begin(); number != array.bytes.end(); number += width)
    std::reverse(number, number + width);
}

void copy_from_fortran_order(std::string_view source, Array& array) {
  const std::size_t width = ct_type_size(array.type);
  for (std::size_t index = 0; index * width < array.bytes.size(); ++index) {
    std::size_t rest = index;
    std::size_t target = 0;
    for (const std::int64_t size : array.shape) {
      target = (target * size) + (rest % size);
      rest /= size;
    }
    std::memcpy(&array.bytes[target * width], &source[index * width], width);
  }
}

}  // namespace

NpyLayout parse_npy_layout(std::string_view start, std::uint64_t size) {
  std::string_view rest = start;
  const Header header = take_header(rest);
  const std::size_t offset = start.size() - rest.size();
  require_data(header, size - offset);
  return {*header.type, header.is_big_endian, *header.is_fortran_order, *header.shape, offset};
}

Array parse_npy(std::string_view file) {
  const Header header = take_header(file);
  require_data(header, file.size());
  Array array(*header.type, *header.shape);
  if (*header.is_fortran_order) {
    copy_from_fortran_order(file, array);
  } else {
    std::memcpy(array.bytes.data(), file.data(), array.bytes.size());
  }
  if (header.is_big_endian) swap_byte_order(array);
  if (array.type == CT_BOOL) {
    for (unsigned char& value : array.bytes) value = value != 0 ? 1 : 0;
  }
  return array;
}

std::string npy_header(const ct_tensor& tensor) {
  const std::string code = numpy_code(tensor.type);
  if (code.empty()) throw std::runtime_error("a .npy file cannot hold an output that is " + describe(tensor));
  std::string text = (ct_type_size(tensor.type) == 1 ? "{'descr': '|" : "{'descr': '<") + code +
                     "', 'fortran_order': False, 'shape': (";
  for (std::size_t i = 0; i < tensor.rank; ++i) text += std::to_string(tensor.shape[i]) + ",";
  text += kOwnEnding;
  text.append(63 - ((kMagic.size() + 4 + text.size()) % 64), ' ');
  text += '\n';
  return std::string(kMagic) + '\1' + '\0' + static_cast<char>(text.size() % 256) +
         static_cast<char>(text.size() / 256) + text;
}

bool has_own_header(std::string_view start) {
  const std::size_t brace = start.find('}', kMagic.size() + 4);
  return start.starts_with(kMagic) && brace != std::string_view::npos &&
         start.substr(0, brace + 1).ends_with(kOwnEnding);
}

}  // namespace crosstorch::infer
