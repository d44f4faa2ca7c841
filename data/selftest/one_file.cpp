// The check of a static SDK: the program loads nothing but the C library's own parts.
#include <link.h>

#include <regex>
#include <string>

#include "check.hpp"

namespace selftest {
namespace {

int note_foreign_library(dl_phdr_info* library, std::size_t /*size*/, void* found) {
  const std::regex own(R"((|.*/)(|ld-.*|linux-vdso.*|lib(c|dl|m|mvec|pthread|rt)\.so.*))");
  if (!std::regex_match(library->dlpi_name, own))
    static_cast<std::string*>(found)->append(" ").append(library->dlpi_name);
  return 0;
}

const Check kOneFile("runtime.one-file", [] {
  std::string foreign;
  dl_iterate_phdr(note_foreign_library, &foreign);
  expect(foreign.empty(), "the program also loads" + foreign);
});

}  // namespace
}  // namespace selftest
