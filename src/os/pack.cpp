#include "os/pack.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>

#include <memory>

#include "os/files.hpp"

namespace crosstorch {
namespace {

void check(la_ssize_t result, archive* writer) {
  if (result >= ARCHIVE_WARN) return;
  const char* reason = archive_error_string(writer);
  throw failure(fmt::format("cannot write the archive: {} ({})", reason == nullptr ? "" : reason,
                            std::generic_category().message(archive_errno(writer))));
}

void add(archive* writer, const std::string& path, const fs::path& origin) {
  std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(archive_entry_new(), archive_entry_free);
  bool is_link = fs::is_symlink(origin);
  bool is_program = is_link || (fs::status(origin).permissions() & fs::perms::owner_exec) != fs::perms::none;
  archive_entry_set_pathname(entry.get(), path.c_str());
  archive_entry_set_filetype(entry.get(), is_link ? AE_IFLNK : AE_IFREG);
  archive_entry_set_perm(entry.get(), is_program ? 0755 : 0644);
  if (is_link) archive_entry_set_symlink(entry.get(), fs::read_symlink(origin).c_str());
  archive_entry_set_size(entry.get(), is_link ? 0 : static_cast<la_int64_t>(fs::file_size(origin)));
  check(archive_write_header(writer, entry.get()), writer);
  if (is_link) return;
  File input(origin, O_RDONLY);
  for (auto piece = input.read(); !piece.empty(); piece = input.read()) {
    check(archive_write_data(writer, piece.data(), piece.size()), writer);
  }
}

void pack(const Overlay& entries, const fs::path& file, int format, int filter) {
  TemporaryFolder beside(fs::absolute(file).parent_path());
  fs::path partial = beside.path() / "archive";
  std::unique_ptr<archive, int (*)(archive*)> writer(archive_write_new(), archive_write_free);
  check(archive_write_set_format(writer.get(), format), writer.get());
  check(archive_write_add_filter(writer.get(), filter), writer.get());
  check(archive_write_set_bytes_in_last_block(writer.get(), 1), writer.get());
  check(archive_write_open_filename(writer.get(), partial.c_str()), writer.get());
  for (const auto& [path, origin] : entries) add(writer.get(), path, origin);
  check(archive_write_close(writer.get()), writer.get());
  fs::rename(partial, file);
}

}  // namespace

void pack_archive(const Overlay& entries, const fs::path& file) {
  pack(entries, file, ARCHIVE_FORMAT_TAR_PAX_RESTRICTED, ARCHIVE_FILTER_ZSTD);
}

void pack_zip(const Overlay& entries, const fs::path& file) {
  pack(entries, file, ARCHIVE_FORMAT_ZIP, ARCHIVE_FILTER_NONE);
}

}  // namespace crosstorch
