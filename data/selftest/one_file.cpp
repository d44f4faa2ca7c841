// The check of a static SDK: the program loads nothing but the system's own parts.
#ifdef __APPLE__
#include <mach-o/dyld.h>
#else
#include <link.h>
#endif

#include <regex>
#include <string>
#include <vector>

#include "check.hpp"

namespace selftest {
namespace {

std::vector<std::string> loaded_files() {
  std::vector<std::string> files;
#ifdef __APPLE__
  for (unsigned i = 0; i < _dyld_image_count(); ++i) files.emplace_back(_dyld_get_image_name(i));
#else
  const auto note = [](dl_phdr_info* file, std::size_t /*size*/, void* list) {
    static_cast<std::vector<std::string>*>(list)->emplace_back(file->dlpi_name);
    return 0;
  };
  dl_iterate_phdr(note, &files);
#endif
  return files;
}

const Check kOneFile("runtime.one-file", [] {
#if defined(__APPLE__) || defined(__ANDROID__)
  const std::regex own(R"(/(usr/lib|System|system|apex)/.*|\[vdso\]|linux-vdso.*|.*/selftest(\.bin)?)");
#else
  const std::regex own(R"((|.*/)(|ld-.*|linux-vdso.*|lib(c|dl|m|mvec|pthread|rt)\.so.*))");
#endif
  std::string foreign;
  for (const std::string& file : loaded_files()) {
    if (!file.empty() && !std::regex_match(file, own)) foreign += " " + file;
  }
  expect(foreign.empty(), "the program also loads" + foreign);
});

}  // namespace
}  // namespace selftest
