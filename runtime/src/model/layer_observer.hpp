// How generated code reports each of its steps, for ct_instance_observe.
#pragma once

#include <utility>

namespace crosstorch::runtime {

struct LayerObserver {
  void (*callback)(void* user, const char* module, const char* operators) = nullptr;
  void* user = nullptr;
};

// Generated code has no argument for an instance, so it finds the observer on its thread.
inline thread_local LayerObserver current_observer;

class ObserverScope {
 public:
  explicit ObserverScope(const LayerObserver& observer) : outer_(std::exchange(current_observer, observer)) {}
  ObserverScope(const ObserverScope&) = delete;
  ObserverScope& operator=(const ObserverScope&) = delete;
  ~ObserverScope() { current_observer = outer_; }

 private:
  LayerObserver outer_;
};

inline void start_layer(const char* module, const char* operators) {
  if (current_observer.callback != nullptr) current_observer.callback(current_observer.user, module, operators);
}

}  // namespace crosstorch::runtime
