/* The core's C interface: a posterior's log density, for a sampler in another process. */
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

/* Reads a handover file. Returns null on failure. A density is for one thread at a time. */
__attribute__((visibility("default"))) void* tmbpy_open(const char* path);

/* Returns 0 on failure. A point outside the support is no failure: its value is not finite. */
__attribute__((visibility("default"))) int tmbpy_log_density(void* density, const double* point, double* value,
                                                             double* gradient);

/* Why this thread's latest call failed. */
__attribute__((visibility("default"))) const char* tmbpy_failure(void);

#ifdef __cplusplus
}
#endif
