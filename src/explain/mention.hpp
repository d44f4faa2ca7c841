// Lines of a log, and the names that they hold.
#pragma once

#include <array>
#include <cstdint>

#include "os/text.hpp"

namespace crosstorch {

// The data file that describes the messages which name something.
inline constexpr const char* kMissingFile = "missing.toml";

// A line of the log, with terminal codes, timestamps and other prefixes removed.
struct LogLine {
  std::string text;
  std::uint64_t number = 0;

  bool operator==(const LogLine&) const = default;
};

// Something that the log reports as missing, or the folder of an SDK that it used.
struct Mention {
  enum class Kind {
    kHeader,
    kCmakePackage,
    kPkgConfigModule,
    kLibrary,
    kSymbol,      // A qualified name that the linker does not find.
    kMember,      // A name that the compiler does not find in the namespace that `components` holds.
    kIdentifier,  // A name that the compiler does not find.
    kSdk
  };

  std::string qualified_name() const { return kind == Kind::kMember ? join(components, "") + "::" + name : name; }

  Kind kind{};
  std::string name;
  Strings components;
  LogLine line;

  bool operator==(const Mention&) const = default;
};

// The names of the kinds in the data file, in the same order.
inline constexpr std::array kMentionKinds = {"header", "cmake",  "pkg-config", "library",
                                             "symbol", "member", "identifier", "sdk"};

}  // namespace crosstorch
