// A STAND-IN: a phone that has no properties.
#pragma once

#define PROP_VALUE_MAX 92

static inline int __system_property_get(const char* name, char* value) {
  (void)name;
  return *value = 0;
}
