// SHA-256, as lower-case hexadecimal.
#pragma once

#include <string>
#include <string_view>

#include "os/error.hpp"

namespace crosstorch {

std::string sha256(std::string_view bytes);
std::string sha256_of_file(const fs::path& path);
// 96 bits of it: enough to name a folder.
std::string short_hash(std::string_view bytes);
// A digest as a wheel's RECORD spells it.
std::string url_base64_of_hex(std::string_view hex);

}  // namespace crosstorch
