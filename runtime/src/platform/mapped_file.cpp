#include "platform/mapped_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <system_error>

#include "base/error.hpp"

namespace crosstorch::runtime {
namespace {

struct OpenFile {
  ~OpenFile() {
    if (descriptor >= 0) close(descriptor);
  }

  int descriptor;
};

[[noreturn]] void throw_file_error(const char* action, const std::string& path, int code) {
  const std::string reason = code == ESPIPE ? "it is not a regular file" : std::generic_category().message(code);
  throw Error(code == ENOMEM ? Cause::kOutOfMemory : Cause::kBadFile, action + (" " + path) + ": " + reason);
}

}  // namespace

MappedFile::MappedFile(const std::string& path) {
  // Without O_NONBLOCK, opening a named pipe would wait for a writer.
  const OpenFile file{open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
  // Reading fails for a folder or a pipe with a clearer cause than mapping does.
  char first = 0;
  if (file.descriptor < 0 || pread(file.descriptor, &first, 1, 0) < 0) throw_file_error("cannot read", path, errno);
  const std::int64_t size = lseek(file.descriptor, 0, SEEK_END);
  if (size < 0) throw_file_error("cannot read", path, errno);
  if (size == 0) return;
  if (static_cast<std::uint64_t>(size) > PTRDIFF_MAX) throw_file_error("cannot map", path, ENOMEM);
  size_ = static_cast<std::size_t>(size);
  start_ = mmap(nullptr, size_, PROT_READ, MAP_PRIVATE, file.descriptor, 0);
  if (start_ == MAP_FAILED) throw_file_error("cannot map", path, errno);
}

MappedFile::~MappedFile() {
  if (start_ != nullptr) munmap(start_, size_);
}

}  // namespace crosstorch::runtime
