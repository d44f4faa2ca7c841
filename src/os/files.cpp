#include "os/files.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <system_error>

#include "os/system.hpp"

namespace crosstorch {

Error system_failure(std::string_view action, const fs::path& path) {
  std::string reason = std::generic_category().message(errno);
  return failure(fmt::format("cannot {} {}: {}", action, path, reason));
}

File::File(fs::path path, int flags)
    : path_(std::move(path)), descriptor_(open(path_.c_str(), flags | O_CLOEXEC, 0666)) {
  if (descriptor_ < 0) throw system_failure("open", path_);
}

File::~File() { close(descriptor_); }

std::string_view File::read() {
  buffer_.resize(size_t{64} * 1024);
  ssize_t count = ::read(descriptor_, buffer_.data(), buffer_.size());
  if (count < 0) throw system_failure("read", path_);
  return {buffer_.data(), static_cast<size_t>(count)};
}

void File::write(std::string_view bytes) {
  while (!bytes.empty()) {
    ssize_t count = ::write(descriptor_, bytes.data(), bytes.size());
    if (count < 0) throw system_failure("write", path_);
    bytes.remove_prefix(count);
  }
}

std::string read_file(const fs::path& path) {
  File file(path, O_RDONLY);
  std::string content;
  for (auto piece = file.read(); !piece.empty(); piece = file.read()) content += piece;
  return content;
}

std::string read_file_or_empty(const fs::path& path) { return fs::exists(path) ? read_file(path) : ""; }

void write_file(const fs::path& path, std::string_view content) {
  bool existed = fs::is_regular_file(path);
  if (existed && read_file(path) == content) return;
  fs::create_directories(fs::absolute(path).parent_path());
  fs::path partial = fmt::format("{}.{}.partial", path, getpid());
  try {
    File(partial, O_WRONLY | O_CREAT | O_TRUNC).write(content);
    if (existed) fs::permissions(partial, fs::status(path).permissions());
    fs::rename(partial, path);
  } catch (...) {
    unlink(partial.c_str());
    throw;
  }
}

void write_program(const fs::path& path, std::string_view content) {
  write_file(path, content);
  fs::permissions(path, fs::perms::owner_exec | fs::perms::group_exec | fs::perms::others_exec, fs::perm_options::add);
}

void append_file(const fs::path& path, std::string_view content) {
  File(path, O_WRONLY | O_CREAT | O_APPEND).write(content);
}

bool present(const fs::path& path) { return fs::exists(fs::symlink_status(path)); }

void make_link(const fs::path& link, const fs::path& target) {
  fs::create_directories(link.parent_path());
  fs::remove(link);
  fs::create_symlink(target, link);
}

Strings list_folder(const fs::path& folder) {
  Strings names;
  if (!fs::is_directory(folder)) return names;
  for (const auto& entry : fs::directory_iterator(folder)) names.push_back(entry.path().filename());
  std::ranges::sort(names);
  return names;
}

void make_empty_folder(const fs::path& folder) {
  fs::remove_all(folder);
  fs::create_directories(folder);
}

void exchange(const fs::path& left, const fs::path& right) {
  if (swap_paths(left, right)) return;
  if (errno != EINVAL && errno != ENOSYS && errno != ENOTSUP) throw system_failure("replace", right);
  fs::path aside = fmt::format("{}.{}.aside", right, getpid());
  fs::rename(right, aside);
  fs::rename(left, right);
  fs::rename(aside, left);
}

bool stays_inside(const fs::path& relative) {
  fs::path normal = relative.lexically_normal();
  return !normal.is_absolute() && (normal.empty() || *normal.begin() != "..");
}

TemporaryFolder::TemporaryFolder(const fs::path& parent) {
  fs::create_directories(parent);
  std::string name = parent / "crosstorch-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw system_failure("make a folder in", parent);
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace crosstorch
