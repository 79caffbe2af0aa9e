// State that a thread keeps until its end.
#pragma once

#ifdef _WIN32
#include <pthread.h>
#endif

namespace verla::detail::cpu {

/// This thread's State, whose end() is called when the thread ends. It has no destructor, so it also serves a call from
/// an exit handler, which comes after that.
template <class State>
State& per_thread() {
#ifdef _WIN32
  // MinGW frees a thread's variables before it runs their destructors.
  static const pthread_key_t key = [] {
    pthread_key_t made{};
    pthread_key_create(&made, [](void* state) {
      static_cast<State*>(state)->end();
      delete static_cast<State*>(state);
    });
    return made;
  }();
  if (pthread_getspecific(key) == nullptr) pthread_setspecific(key, new State);
  return *static_cast<State*>(pthread_getspecific(key));
#else
  thread_local State state;
  struct Owner {
    ~Owner() { state.end(); }
  };
  thread_local const Owner owner;
  return state;
#endif
}

}  // namespace verla::detail::cpu
