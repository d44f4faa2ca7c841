#include "example_file.hpp"

#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

namespace crosstorch::train {

ExampleFile::ExampleFile(std::string path) : path_(std::move(path)) {
  constexpr std::uint64_t kLongestHeader = 1 << 17;
  struct stat status{};
  if (stat(path_.c_str(), &status) != 0) refuse(std::strerror(errno));
  if (!S_ISREG(status.st_mode)) refuse("it is not a regular file");
  std::FILE* opened = std::fopen(path_.c_str(), "rb");
  if (opened == nullptr) refuse(std::strerror(errno));
  file_.reset(opened, [](std::FILE* file) { std::fclose(file); });
  std::string start(std::min<std::uint64_t>(status.st_size, kLongestHeader), '\0');
  read_bytes(0, start.data(), start.size());
  try {
    layout_ = infer::parse_npy_layout(start, status.st_size);
  } catch (const infer::BadInput& error) {
    refuse(error.what());
  }
  if (shape().empty()) refuse("it holds one number, and its first dimension must count the examples");
  if (std::count(shape().begin(), shape().end(), 0) > 0) refuse("it holds no examples");
  example_bytes_ = infer::byte_count({type(), shape().size() - 1, shape().data() + 1, nullptr});
  if (layout_.is_fortran_order) map_whole_file(status.st_size);
}

void ExampleFile::refuse(const std::string& reason) const {
  throw infer::BadInput("cannot read " + path_ + ": " + reason);
}

void ExampleFile::read_bytes(std::uint64_t offset, void* bytes, std::size_t count) const {
  for (std::size_t done = 0; done < count;) {
    const ssize_t more =
        pread(fileno(file_.get()), static_cast<char*>(bytes) + done, count - done, static_cast<off_t>(offset + done));
    if (more <= 0) refuse(more == 0 ? "it has become shorter" : std::strerror(errno));
    done += more;
  }
}

void ExampleFile::map_whole_file(std::uint64_t size) {
  const auto length = static_cast<std::size_t>(size);
  void* start = length == size ? mmap(nullptr, length, PROT_READ, MAP_SHARED, fileno(file_.get()), 0) : MAP_FAILED;
  if (start == MAP_FAILED) refuse("it is in Fortran order and cannot be mapped; save numpy.ascontiguousarray of it");
  mapping_.reset(start, [length](void* address) { munmap(address, length); });
}

void ExampleFile::gather(std::int64_t example, unsigned char* elements) const {
  const std::size_t width = ct_type_size(type());
  const auto* source = static_cast<const unsigned char*>(mapping_.get()) + layout_.offset;
  for (std::size_t index = 0; index * width < example_bytes_; ++index) {
    std::size_t rest = index;
    std::size_t place = 0;
    for (std::size_t dim = shape().size() - 1; dim > 0; rest /= shape()[dim--]) {
      place = (place * shape()[dim]) + (rest % shape()[dim]);
    }
    std::memcpy(elements + (index * width), source + (((place * count()) + example) * width), width);
  }
}

void ExampleFile::read(std::int64_t example, unsigned char* elements) const {
  if (layout_.is_fortran_order) {
    gather(example, elements);
  } else {
    read_bytes(layout_.offset + (static_cast<std::uint64_t>(example) * example_bytes_), elements, example_bytes_);
  }
  if (type() == CT_BOOL) std::replace_if(elements, elements + example_bytes_, [](int each) { return each > 1; }, 1);
  const std::size_t width = ct_type_size(type()) / (type() == CT_COMPLEX64 || type() == CT_COMPLEX128 ? 2 : 1);
  for (std::size_t at = 0; layout_.is_big_endian && at < example_bytes_; at += width) {
    std::reverse(elements + at, elements + at + width);
  }
}

}  // namespace crosstorch::train
