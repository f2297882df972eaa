// Preloaded where ROS comes from the community wheels. An installed ROS does not need it.
//
// Those wheels are built for a C library without pthread_cond_clockwait. There, Fast DDS's wait
// until steady_clock::time_point::max() overflows to a negative time, and pthread_cond_timedwait
// fails without releasing the mutex. A process that destroys its last node during a discovery
// callback then spins forever. This restores the unlimited wait that Fast DDS intends.
#include <dlfcn.h>
#include <pthread.h>

extern "C" int pthread_cond_timedwait(pthread_cond_t* condition, pthread_mutex_t* mutex,
                                      const timespec* deadline) {
  static const auto original = reinterpret_cast<decltype(&pthread_cond_timedwait)>(
      dlvsym(RTLD_NEXT, __func__, "GLIBC_2.3.2"));
  if (deadline->tv_nsec < 0) return pthread_cond_wait(condition, mutex);
  return original(condition, mutex, deadline);
}
