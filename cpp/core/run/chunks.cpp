#include "core/run/chunks.hpp"

#include <algorithm>

#include "core/run/threads.hpp"

namespace tmbpy {
namespace {

constexpr int most_chunks = 64, fewest_lanes = 4096;

template <class Visit>
void for_slots(const Column& column, int begin, int end, Visit visit) {
  if (column.index->pattern() == Pattern::uniform) end = begin + 1;
  for (int lane = begin; lane < end; lane++) visit(column[lane]);
}

}  // namespace

std::optional<Chunks> Chunks::of(const Batch& batch, const Step& step, const TileCode& code, Slot& slot_count) {
  const int lanes = step.end - step.begin;
  Chunks result;
  result.cost_ = code.cost(lanes);
  if (result.cost_ < worth_threads || lanes < 2 * fewest_lanes) return {};
  const int width = (std::max(fewest_lanes, lanes / most_chunks) + 511) / 512 * 512;
  for (int begin = step.begin; begin < step.end; begin += width)
    result.chunks_.push_back({begin, std::min(begin + width, step.end), {}, {}});

  constexpr signed char several = -1;
  std::vector<signed char> writer(slot_count);
  for (std::size_t k = 0; k < result.chunks_.size(); k++)
    for (const Column& column : batch.out)
      for_slots(column, result.chunks_[k].begin, result.chunks_[k].end,
                [&, own = static_cast<signed char>(k + 1)](Slot slot) {
                  writer[slot] = writer[slot] == 0 || writer[slot] == own ? own : several;
                });

  Slot next = slot_count;
  for (auto& [begin, end, ports, copies] : result.chunks_) {
    code.add_ports({step.batch, begin, end}, ports);
    for (std::size_t j = 0; j < batch.out.size(); j++) {
      Port& port = ports[ports.size() - batch.out.size() + j];
      port.shares_edges = true;
      Slot low = slot_count, high = 0;
      bool shared = false;
      for_slots(batch.out[j], begin, end, [&](Slot slot) {
        low = std::min(low, slot);
        high = std::max(high, slot);
        shared |= writer[slot] < 0;
      });
      if (!shared) continue;
      copies.push_back({next, low, high - low + 1});
      port.base += next - low;
      next += copies.back().size + padding;  // which keeps threads off each other's cache lines
      if (next - slot_count > 0.5 * result.cost_) return {};
    }
  }
  slot_count = next;
  return result;
}

void Chunks::run(const TileCode& code, double* work, TileRunner run_tiles) const {
  run_tasks(static_cast<int>(chunks_.size()), cost_, [&](int k) {
    const auto& [begin, end, ports, copies] = chunks_[k];
    for (const Copy& copy : copies) std::fill_n(work + copy.own, copy.size, 0.0);
    TileScratch scratch;
    scratch.make_room(code);
    code.run(ports.data(), begin, end, scratch.beside(work), run_tiles);
  });
  for (const Chunk& chunk : chunks_)
    for (const auto [own, shared, size] : chunk.copies)
      for (int i = 0; i < size; i++) work[shared + i] += work[own + i];
}

}  // namespace tmbpy
