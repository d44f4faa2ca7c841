#include "spec/download.hpp"

#include <re2/re2.h>

namespace crosstorch {

Strings read_urls(const Table& table) {
  static const RE2 kUrl(R"((?:https?|file)://[!-~]+)");
  Strings urls = table.one_or_more("urls");
  for (const auto& url : urls) {
    if (RE2::FullMatch(url, kUrl)) continue;
    throw table.error_at_key("urls", fmt::format("'{}' is not an http, https or file URL", url),
                             "write a blank as %20");
  }
  return urls;
}

AptSource read_apt_source(const Table& table, const fs::path& folder) {
  AptSource source{.urls = read_urls(table),
                   .suite = table.required_text("suite"),
                   .components = table.has("components") ? table.texts("components") : Strings{"main"},
                   .keyring = folder / table.text("keyring", kDebianKeyring)};
  // These words are written into apt's sources.list.
  auto require_word = [&](const std::string& key, const std::string& word) {
    if (!word.empty() && is_plain(word, "_-+=.,:/")) return;
    throw table.error_at_key(key, fmt::format("'{}' must be made of letters, digits and _-+=.,:/", key));
  };
  require_word("suite", source.suite);
  for (const auto& component : source.components) require_word("components", component);
  return source;
}

}  // namespace crosstorch
