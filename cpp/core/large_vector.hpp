// A vector for an entry for each node of a tape. Faulting such memory in page by page takes a fifth of a large
// model's set-up, so it asks for huge pages, as NumPy does.
#pragma once

#include <sys/mman.h>

#include <cstdint>
#include <memory>
#include <vector>

namespace tmbpy {

template <class T>
struct LargeAllocator {
  using value_type = T;

  LargeAllocator() = default;
  template <class Other>
  LargeAllocator(const LargeAllocator<Other>&) {}
  bool operator==(const LargeAllocator&) const = default;

  T* allocate(std::size_t count) {
    T* first = std::allocator<T>().allocate(count);
#ifdef MADV_HUGEPAGE
    constexpr std::uintptr_t huge = 1 << 21;
    const auto begin = (reinterpret_cast<std::uintptr_t>(first) + huge - 1) / huge * huge;
    const auto end = reinterpret_cast<std::uintptr_t>(first + count) / huge * huge;
    if (end > begin) madvise(reinterpret_cast<void*>(begin), end - begin, MADV_HUGEPAGE);
#endif
    return first;
  }
  void deallocate(T* first, std::size_t count) { std::allocator<T>().deallocate(first, count); }
};

template <class T>
using LargeVector = std::vector<T, LargeAllocator<T>>;

}  // namespace tmbpy
