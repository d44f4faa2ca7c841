// A file that is identified by its hash, and the places that serve files.
#pragma once

#include <cstdint>
#include <string>

#include "os/text.hpp"
#include "spec/document.hpp"

namespace crosstorch {

struct Download {
  std::string name;       // A path in an apt repository's pool, or else the file's name.
  std::int64_t size = 0;  // 0 if it is not known.
  std::string sha256;
  Strings urls;  // Tried in order. They are part of no cache key.
};

inline constexpr const char* kDebianKeyring = "/usr/share/keyrings/debian-archive-keyring.gpg";

// An apt repository.
struct AptSource {
  Strings urls;  // Empty for Debian's mirrors.
  std::string suite;
  Strings components;
  std::string keyring;
};

// Reads the key `urls`: one http, https or file URL, or a list of them.
Strings read_urls(const Table& table);
// Reads the keys `urls`, `suite`, `components` and `keyring`. A relative keyring is looked for in `folder`.
AptSource read_apt_source(const Table& table, const fs::path& folder);

// Whether the text is a hash of that many lower-case hexadecimal digits.
inline bool is_hex_hash(const std::string& text, size_t digits = 64) {
  return text.size() == digits && text.find_first_not_of("0123456789abcdef") == std::string::npos;
}

}  // namespace crosstorch
