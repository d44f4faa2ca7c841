#include "files.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>

#include "npy.hpp"

namespace crosstorch::infer {
namespace {

struct FileCloser {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, FileCloser>;

// A header with the most dimensions and the largest sizes is shorter than this.
constexpr std::size_t kLongestOwnHeader = 2048;

[[noreturn]] void fail_to_write(const std::string& path) {
  const char* reason = std::strerror(errno);
  throw std::runtime_error("cannot write " + path + ": " + reason);
}

bool write_all(std::FILE* file, std::string_view bytes) {
  return bytes.empty() || std::fwrite(bytes.data(), 1, bytes.size(), file) == bytes.size();
}

}  // namespace

void print(const std::string& text) {
  if (std::fputs(text.c_str(), stdout) >= 0 && std::fflush(stdout) == 0) return;
  const char* reason = std::strerror(errno);
  throw std::runtime_error(std::string("cannot print: ") + reason);
}

void create_folders(const std::string& path) {
  for (std::size_t end = path.find('/', 1); end != std::string::npos; end = path.find('/', end + 1)) {
    const std::string part = path.substr(0, end);
    if (mkdir(part.c_str(), 0777) != 0 && errno != EEXIST) fail_to_write(part);
  }
}

std::string read_file(const std::string& path, std::size_t limit) {
  const File file(std::fopen(path.c_str(), "rb"));
  std::string bytes;
  char block[65536];
  while (file && bytes.size() < limit && std::feof(file.get()) == 0 && std::ferror(file.get()) == 0) {
    bytes.append(block, std::fread(block, 1, std::min(sizeof block, limit - bytes.size()), file.get()));
  }
  if (file && std::ferror(file.get()) == 0) return bytes;
  const char* reason = std::strerror(errno);
  throw BadInput("cannot read " + path + ": " + reason);
}

OutputFiles::OutputFiles(std::string folder, std::vector<std::string> inputs)
    : folder_(std::move(folder)), inputs_(std::move(inputs)) {
  if (!folder_.ends_with('/')) folder_ += '/';
  create_folders(folder_);
}

OutputFiles::~OutputFiles() {
  for (const Staged& file : staged_) unlink(file.temporary.c_str());
}

void OutputFiles::require_replaceable(const std::string& path) const {
  struct stat existing{};
  if (lstat(path.c_str(), &existing) != 0) {
    if (errno == ENOENT) return;
    fail_to_write(path);
  }
  const std::string advice = "; choose another folder with -o";
  const auto same = std::find_if(inputs_.begin(), inputs_.end(), [&](const std::string& input) {
    struct stat status{};
    return stat(input.c_str(), &status) == 0 && status.st_dev == existing.st_dev && status.st_ino == existing.st_ino;
  });
  if (same != inputs_.end()) throw BadInput("an output would replace the input " + *same + advice);
  if (!S_ISREG(existing.st_mode) || !has_own_header(read_file(path, kLongestOwnHeader))) {
    throw BadInput("an output would replace " + path + ", which infer did not write" + advice);
  }
  if ((existing.st_mode & 0222U) == 0) throw BadInput("an output would replace the read-only " + path + advice);
}

void OutputFiles::stage(const std::string& name, std::string_view head, std::string_view body) {
  const std::string path = folder_ + name;
  require_replaceable(path);
  File file;
  for (int attempt = 0; !file; ++attempt) {
    std::string temporary = folder_;
    temporary.append(".").append(name).append(".").append(std::to_string(attempt)).append(".tmp");
    file.reset(std::fopen(temporary.c_str(), "wbx"));
    if (!file && errno != EEXIST) fail_to_write(path);
    if (file) staged_.push_back({temporary, path});
  }
  if (!write_all(file.get(), head) || !write_all(file.get(), body) || std::fclose(file.release()) != 0)
    fail_to_write(path);
}

std::string OutputFiles::add_tensor(const std::string& name, const ct_tensor& tensor) {
  if (tensor.type == CT_BFLOAT16) return add_tensor(name, to_float32(tensor).view());
  stage(name, npy_header(tensor), {static_cast<const char*>(tensor.data), byte_count(tensor)});
  return folder_ + name + ": " + describe(tensor) + "\n";
}

void OutputFiles::add_text(const std::string& name, std::string_view text) { stage(name, text, "\n"); }

void OutputFiles::commit() {
  for (; !staged_.empty(); staged_.pop_back()) {
    if (std::rename(staged_.back().temporary.c_str(), staged_.back().path.c_str()) != 0)
      fail_to_write(staged_.back().path);
  }
}

}  // namespace crosstorch::infer
