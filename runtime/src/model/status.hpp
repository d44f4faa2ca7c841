// Turns exceptions into the statuses and messages of model.h.
#pragma once

#include <cstdio>
#include <cstring>
#include <new>

#include "base/error.hpp"
#include "model/interface.hpp"

namespace crosstorch::runtime {

constexpr ct_status status_of(Cause cause) {
  switch (cause) {
    case Cause::kBadArgument:
      return CT_BAD_ARGUMENT;
    case Cause::kUnsupported:
      return CT_UNSUPPORTED;
    case Cause::kOutOfMemory:
      return CT_OUT_OF_MEMORY;
    case Cause::kBadFile:
      return CT_BAD_FILE;
    case Cause::kModelFailed:
      break;
  }
  return CT_MODEL_FAILED;
}

// A text that is too long loses its middle, because a traceback ends with the cause.
inline ct_status report(ct_status status, const char* text, Message& message) {
  constexpr std::size_t kKept = (sizeof message.text / 2) - 8;
  const std::size_t length = std::strlen(text);
  if (length < sizeof message.text) {
    std::memcpy(message.text, text, length + 1);
    return status;
  }
  auto start_of_character = [text](std::size_t at) {
    while (at > 0 && (static_cast<unsigned char>(text[at]) & 0xc0U) == 0x80U) --at;
    return at;
  };
  std::snprintf(message.text, sizeof message.text, "%.*s\n...\n%s", static_cast<int>(start_of_character(kKept)), text,
                text + start_of_character(length - kKept));
  return status;
}

template <typename Work>
ct_status guarded(Message& message, const Work& work) {
  try {
    work();
    return CT_OK;
  } catch (const Error& error) {
    return report(status_of(error.cause), error.what(), message);
  } catch (const std::bad_alloc&) {
    return report(CT_OUT_OF_MEMORY, "out of memory", message);
  } catch (const std::exception& error) {
    return report(CT_MODEL_FAILED, error.what(), message);
  }
}

}  // namespace crosstorch::runtime
