// Writing a .tar.zst.
#pragma once

#include "os/tree.hpp"

namespace crosstorch {

// The archive appears whole or not at all. It records no owner and no time, so the same files give the same bytes.
void pack_archive(const Overlay& entries, const fs::path& file);
// The same, as a zip file.
void pack_zip(const Overlay& entries, const fs::path& file);

}  // namespace crosstorch
