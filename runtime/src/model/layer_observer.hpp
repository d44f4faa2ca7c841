// How generated code reports each of its steps, for ct_instance_observe.
#pragma once

namespace crosstorch::runtime {

struct LayerObserver {
  void (*callback)(void* user, const char* module, const char* operators) = nullptr;
  void* user = nullptr;
};

// Generated code has no argument for an instance, so each run sets this on its thread.
inline thread_local LayerObserver current_observer;

inline void start_layer(const char* module, const char* operators) {
  if (current_observer.callback != nullptr) current_observer.callback(current_observer.user, module, operators);
}

}  // namespace crosstorch::runtime
