// Replaces the files that use libelf on a Mac, which has no maintained libelf.
#include <fcntl.h>

#include "binary/elf.hpp"
#include "binary/elf_code.hpp"
#include "binary/elf_imports.hpp"
#include "binary/elf_object.hpp"
#include "binary/elf_scan.hpp"
#include "os/files.hpp"

namespace crosstorch {
namespace {

Error unreadable(const fs::path& path) {
  return failure(fmt::format("{} is an ELF file, which crosstorch cannot read on a Mac", path),
                 "for targets with ELF binaries, run crosstorch on a Linux machine");
}

}  // namespace

std::optional<ElfFile> read_elf(const fs::path& path) {
  if (File(path, O_RDONLY).read().starts_with("\177ELF")) throw unreadable(path);
  return std::nullopt;
}

Strings archive_arches(const fs::path& /*path*/) { return {}; }

void visit_symbol_names(const fs::path& /*path*/, const std::function<void(std::string_view)>& /*visit*/) {}

void weaken_undefined(const fs::path& path, const Strings& /*globs*/) { throw unreadable(path); }

std::pair<size_t, size_t> dynamic_strings(const fs::path& path) { throw unreadable(path); }

ElfCode read_elf_code(const fs::path& path) { throw unreadable(path); }

std::string function_name_at(const fs::path& path, Address /*address*/) { throw unreadable(path); }

std::vector<DynamicSymbol> read_dynamic_symbols(const fs::path& library) { throw unreadable(library); }
Strings rename_imports(const fs::path& library, const StringMap& /*names*/) { throw unreadable(library); }
void hide_symbols(const fs::path& library, const Strings& /*globs*/, const std::set<std::string>& /*shared*/) {
  throw unreadable(library);
}
void replace_needed(const fs::path& library, const Strings& /*removed*/, const Strings& /*added*/) {
  throw unreadable(library);
}

std::string_view ElfObject::literal(const ObjectReference& /*reference*/) const { return {}; }
ElfObject read_elf_object(const fs::path& path) { throw unreadable(path); }
void write_without_sections(const ElfObject& /*object*/, const std::vector<std::uint32_t>& /*sections*/,
                            const fs::path& to) {
  throw unreadable(to);
}

Strings imported_symbols(const fs::path& binary) { throw unreadable(binary); }

Strings library_names_in(const fs::path& binary) { throw unreadable(binary); }

bool has_debug_data(const fs::path& binary) { throw unreadable(binary); }

}  // namespace crosstorch
