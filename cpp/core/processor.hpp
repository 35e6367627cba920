// Which of the instruction sets that the core is compiled for this processor has.
#pragma once

namespace tmbpy {

#ifdef TMBPY_X86_RUNNERS
inline bool has_avx2() {
  __builtin_cpu_init();
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
}

inline bool has_avx512() {
  return has_avx2() && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
         __builtin_cpu_supports("avx512cd");
}
#endif

}  // namespace tmbpy
