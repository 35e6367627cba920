// Refuses what cannot fit in memory before it is allocated, since the system would end the process instead.
#pragma once

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <fstream>
#include <string>

#include "core/error.hpp"

namespace tmbpy {

// The least limit of this process's control groups and their ancestors, on Linux.
inline double control_group_memory(double limit) {
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const bool unified = line.starts_with("0::");
    if (!unified && line.find(":memory:") == std::string::npos) continue;
    for (std::string path = line.substr(line.find(':', line.find(':') + 1) + 1);; path.resize(path.rfind('/'))) {
      std::ifstream file(unified ? "/sys/fs/cgroup" + path + "/memory.max"
                                 : "/sys/fs/cgroup/memory" + path + "/memory.limit_in_bytes");
      if (double bytes; file >> bytes) limit = std::min(limit, bytes);
      if (!path.starts_with('/')) break;
    }
  }
  return limit;
}

// In bytes. What is free at the moment is not asked, so that a model is accepted or refused whatever the load.
inline double memory_limit() {
  static const double machine =
      control_group_memory(static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE)));
  rlimit address_space;
  return getrlimit(RLIMIT_AS, &address_space) == 0 ? std::min(machine, static_cast<double>(address_space.rlim_cur))
                                                   : machine;
}

inline std::string gigabytes(double bytes) {
  char text[32];
  std::snprintf(text, sizeof text, "%.1f GB", bytes / 1e9);
  return text;
}

// `what` is the subject of the message's first sentence, and `likely_cause` a whole second one.
inline void require_memory(double bytes, const std::string& what, const std::string& likely_cause) {
  if (bytes > memory_limit())
    throw Error(Error::Kind::too_large, what + " needs " + gigabytes(bytes) + " of memory, but the limit here is " +
                                            gigabytes(memory_limit()) + ". " + likely_cause);
}

}  // namespace tmbpy
