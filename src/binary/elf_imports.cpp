#include "binary/elf_imports.hpp"

#include <fcntl.h>
#include <gelf.h>

#include <cstring>
#include <memory>
#include <set>

#include "os/files.hpp"

namespace crosstorch {
namespace {

struct VersionNeed {
  GElf_Verneed library;
  std::vector<GElf_Vernaux> versions;
};

class DynamicSections {
 public:
  DynamicSections(const fs::path& path, bool writable) : path_(path), file_(path, writable ? O_RDWR : O_RDONLY) {
    elf_version(EV_CURRENT);
    elf_.reset(elf_begin(file_.descriptor(), writable ? ELF_C_RDWR_MMAP : ELF_C_READ_MMAP, nullptr));
    if (section(SHT_DYNAMIC) == nullptr || section(SHT_DYNSYM) == nullptr)
      throw failure(fmt::format("{} is not a shared library", path));
    GElf_Shdr header;
    gelf_getshdr(section(SHT_DYNAMIC), &header);
    strings_ = elf_getdata(elf_getscn(elf_.get(), header.sh_link), nullptr);
  }

  Elf_Scn* section(GElf_Word type) const {
    GElf_Shdr header;
    for (Elf_Scn* next = elf_nextscn(elf_.get(), nullptr); next != nullptr; next = elf_nextscn(elf_.get(), next)) {
      if (gelf_getshdr(next, &header) != nullptr && header.sh_type == type) return next;
    }
    return nullptr;
  }

  // Null if there is no such section, which libelf reads as no records.
  Elf_Data* records(GElf_Word type) const { return elf_getdata(section(type), nullptr); }

  std::string text(size_t offset) const {
    if (strings_ == nullptr || offset >= strings_->d_size)
      throw failure(fmt::format("{} is a damaged ELF file", path_));
    const char* start = static_cast<const char*>(strings_->d_buf) + offset;
    return {start, strnlen(start, strings_->d_size - offset)};
  }

  void overwrite(size_t offset, const std::string& name) const {
    if (name.size() > text(offset).size())
      throw failure(fmt::format("'{}' does not fit in place of '{}' in {}", name, text(offset), path_));
    std::memcpy(static_cast<char*>(strings_->d_buf) + offset, name.c_str(), name.size() + 1);
    elf_flagdata(strings_, ELF_C_SET, ELF_F_DIRTY);
  }

  std::vector<GElf_Dyn> entries() const {
    std::vector<GElf_Dyn> all;
    Elf_Data* data = records(SHT_DYNAMIC);
    for (GElf_Dyn entry; gelf_getdyn(data, static_cast<int>(all.size()), &entry) != nullptr;) all.push_back(entry);
    return all;
  }

  std::vector<VersionNeed> version_needs() const {
    std::vector<VersionNeed> needs;
    Elf_Data* data = records(SHT_GNU_verneed);
    GElf_Verneed library{.vn_next = 1};
    for (int at = 0; library.vn_next != 0 && gelf_getverneed(data, at, &library) != nullptr;
         at += static_cast<int>(library.vn_next)) {
      needs.push_back({library});
      GElf_Vernaux version{.vna_next = 1};
      for (int inner = at + static_cast<int>(library.vn_aux);
           version.vna_next != 0 && gelf_getvernaux(data, inner, &version) != nullptr;
           inner += static_cast<int>(version.vna_next))
        needs.back().versions.push_back(version);
    }
    return needs;
  }

  // libelf cuts the file after its last section, but a segment may include padding after that.
  void save() const {
    std::uintmax_t size = fs::file_size(path_);
    elf_flagelf(elf_.get(), ELF_C_SET, ELF_F_LAYOUT);
    if (elf_update(elf_.get(), ELF_C_WRITE_MMAP) < 0)
      throw failure(fmt::format("cannot write {}: {}", path_, elf_errmsg(-1)));
    fs::resize_file(path_, size);
  }

 private:
  fs::path path_;
  File file_;
  std::unique_ptr<Elf, int (*)(Elf*)> elf_{nullptr, elf_end};
  Elf_Data* strings_ = nullptr;
};

// Writes the records one after another from the start of the section.
void write_version_needs(const DynamicSections& file, std::vector<VersionNeed> needs) {
  Elf_Data* data = file.records(SHT_GNU_verneed);
  int at = 0;
  for (auto& [library, versions] : needs) {
    library.vn_aux = sizeof(GElf_Verneed);
    library.vn_next =
        &library == &needs.back().library ? 0 : sizeof(GElf_Verneed) + versions.size() * sizeof(GElf_Vernaux);
    gelf_update_verneed(data, at, &library);
    at += sizeof(GElf_Verneed);
    for (auto& version : versions) {
      version.vna_next = &version == &versions.back() ? 0 : sizeof(GElf_Vernaux);
      gelf_update_vernaux(data, at, &version);
      at += sizeof(GElf_Vernaux);
    }
  }
  GElf_Shdr header;
  gelf_getshdr(file.section(SHT_GNU_verneed), &header);
  header.sh_info = needs.size();
  gelf_update_shdr(file.section(SHT_GNU_verneed), &header);
}

// Returns how many libraries are left of which versions are required.
size_t remove_version_needs(const DynamicSections& file, const Strings& libraries) {
  std::vector<VersionNeed> needs = file.version_needs();
  std::set<GElf_Versym> indices;
  std::erase_if(needs, [&](const VersionNeed& need) {
    if (!has(libraries, file.text(need.library.vn_file))) return false;
    for (const auto& version : need.versions) indices.insert(version.vna_other);
    return true;
  });
  if (indices.empty()) return needs.size();
  Elf_Data* symbols = file.records(SHT_GNU_versym);
  GElf_Versym index = 0;
  GElf_Versym unversioned = VER_NDX_GLOBAL;
  for (int i = 0; gelf_getversym(symbols, i, &index) != nullptr; ++i) {
    if (indices.contains(index)) gelf_update_versym(symbols, i, &unversioned);
  }
  write_version_needs(file, needs);
  return needs.size();
}

}  // namespace

std::vector<DynamicSymbol> read_dynamic_symbols(const fs::path& library) {
  DynamicSections file(library, false);
  std::vector<DynamicSymbol> symbols;
  Elf_Data* data = file.records(SHT_DYNSYM);
  GElf_Sym symbol;
  for (int i = 1; gelf_getsym(data, i, &symbol) != nullptr; ++i) {
    if (GELF_ST_BIND(symbol.st_info) == STB_LOCAL) continue;
    symbols.push_back({file.text(symbol.st_name), symbol.st_shndx != SHN_UNDEF,
                       GELF_ST_BIND(symbol.st_info) == STB_WEAK, GELF_ST_TYPE(symbol.st_info) == STT_OBJECT,
                       GELF_ST_TYPE(symbol.st_info) == STT_TLS});
  }
  return symbols;
}

Strings rename_imports(const fs::path& library, const StringMap& names) {
  DynamicSections file(library, true);
  std::set<size_t> offsets;
  for (const auto& entry : file.entries()) {
    if (entry.d_tag == DT_NEEDED) offsets.insert(entry.d_un.d_val);
  }
  Elf_Data* data = file.records(SHT_DYNSYM);
  GElf_Sym symbol;
  for (int i = 1; gelf_getsym(data, i, &symbol) != nullptr; ++i) {
    if (symbol.st_shndx == SHN_UNDEF) offsets.insert(symbol.st_name);
  }
  StringMap left = names;
  for (size_t offset : offsets) {
    if (auto renamed = left.extract(file.text(offset))) file.overwrite(offset, renamed.mapped());
  }
  file.save();
  Strings absent;
  for (const auto& [name, replacement] : left) absent.push_back(name);
  return absent;
}

void hide_symbols(const fs::path& library, const Strings& globs, const std::set<std::string>& shared) {
  DynamicSections file(library, true);
  Elf_Data* data = file.records(SHT_DYNSYM);
  GElf_Sym symbol;
  for (int i = 1; gelf_getsym(data, i, &symbol) != nullptr; ++i) {
    if (symbol.st_shndx == SHN_UNDEF || symbol.st_shndx == SHN_ABS || GELF_ST_BIND(symbol.st_info) == STB_LOCAL)
      continue;
    std::string name = file.text(symbol.st_name);
    if (!any_glob_matches(globs, name)) continue;
    bool is_shared = shared.contains(name);
    symbol.st_other = symbol.st_other - GELF_ST_VISIBILITY(symbol.st_other) + (is_shared ? STV_PROTECTED : STV_HIDDEN);
    // lld ignores the visibility of a library's symbols, so the name is removed too.
    if (!is_shared) symbol.st_name = 0;
    gelf_update_sym(data, i, &symbol);
  }
  file.save();
}

void replace_needed(const fs::path& library, const Strings& removed, const Strings& added) {
  DynamicSections file(library, true);
  size_t versioned_libraries = remove_version_needs(file, removed);
  Strings waiting = added;
  // The longest names choose first, because they fit in the fewest places.
  std::ranges::sort(waiting, std::greater{}, &std::string::size);
  std::vector<GElf_Dyn> entries = file.entries();
  std::vector<GElf_Dyn> kept;
  for (GElf_Dyn entry : entries) {
    if (entry.d_tag == DT_VERNEEDNUM) entry.d_un.d_val = versioned_libraries;
    if (versioned_libraries == 0 &&
        (entry.d_tag == DT_VERNEED || entry.d_tag == DT_VERNEEDNUM || entry.d_tag == DT_VERSYM))
      continue;
    if (entry.d_tag == DT_NEEDED && has(removed, file.text(entry.d_un.d_val))) {
      auto fitting = std::ranges::find_if(
          waiting, [&](const auto& name) { return name.size() <= file.text(entry.d_un.d_val).size(); });
      if (fitting == waiting.end()) continue;
      file.overwrite(entry.d_un.d_val, *fitting);
      waiting.erase(fitting);
    }
    kept.push_back(entry);
  }
  if (!waiting.empty())
    throw failure(
        fmt::format("{} has no room for the name {} among {}", library, waiting.front(), join(removed, ", ")));
  kept.resize(entries.size(), GElf_Dyn{DT_NULL});
  for (size_t i = 0; i < kept.size(); ++i) gelf_update_dyn(file.records(SHT_DYNAMIC), static_cast<int>(i), &kept[i]);
  file.save();
}

}  // namespace crosstorch
