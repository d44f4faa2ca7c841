#include "platform/file_replacement.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <system_error>

#include "base/error.hpp"

namespace crosstorch::runtime {
namespace {

// On macOS, fsync leaves the data in the drive's cache.
bool flush_to_disk(int descriptor) {
#ifdef F_FULLFSYNC
  if (fcntl(descriptor, F_FULLFSYNC) == 0) return true;
#endif
  return fsync(descriptor) == 0;
}

}  // namespace

FileReplacement::FileReplacement(std::string path) : path_(std::move(path)) {
  const std::size_t name = path_.rfind('/') + 1;
  folder_ = name == 0 ? "./" : path_.substr(0, name);
  draft_ = folder_ + "." + path_.substr(name) + ".crosstorch-draft";
  while (!lock_draft()) close(descriptor_);
}

// Waits for another writer of the same path. Returns false if that one has renamed or removed the draft meanwhile.
bool FileReplacement::lock_draft() {
  descriptor_ = open(draft_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);
  if (descriptor_ < 0) fail();
  if (flock(descriptor_, LOCK_EX) != 0 && errno == EINTR) return false;
  struct stat opened{};
  struct stat named{};
  return fstat(descriptor_, &opened) == 0 && stat(draft_.c_str(), &named) == 0 && opened.st_ino == named.st_ino;
}

FileReplacement::~FileReplacement() {
  if (!is_committed_) unlink(draft_.c_str());
  close(descriptor_);
}

void FileReplacement::fail() const {
  const int code = errno;
  throw Error(Cause::kBadFile, "cannot write " + path_ + ": " + std::generic_category().message(code));
}

void FileReplacement::append(std::span<const std::byte> bytes) {
  constexpr std::size_t kLargestWrite = 1 << 30;
  while (!bytes.empty()) {
    const ssize_t count = write(descriptor_, bytes.data(), std::min(bytes.size(), kLargestWrite));
    if (count < 0 && errno != EINTR) fail();
    if (count > 0) bytes = bytes.subspan(count);
  }
}

void FileReplacement::commit() {
  if (ftruncate(descriptor_, lseek(descriptor_, 0, SEEK_CUR)) != 0 || !flush_to_disk(descriptor_)) fail();
  if (std::rename(draft_.c_str(), path_.c_str()) != 0) fail();
  is_committed_ = true;
  // This stores the new name. Some file systems cannot flush a folder, and the old file is still whole there.
  const int folder = open(folder_.c_str(), O_RDONLY | O_CLOEXEC);
  if (folder < 0) return;
  flush_to_disk(folder);
  close(folder);
}

}  // namespace crosstorch::runtime
