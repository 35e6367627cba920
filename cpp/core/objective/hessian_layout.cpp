#include "core/objective/hessian_layout.hpp"

namespace tmbpy {

HessianLayout::HessianLayout(const std::vector<HessianEntry>& found, const Cut& cut, const std::vector<int>& random,
                             Slot zero)
    : hessian(random.size(), zero) {
  const int size = static_cast<int>(random.size());
  std::vector<int> positions(cut.input_count);
  for (int i = 0; i < size; i++) entries.push_back({positions[random[i]] = i, i});
  const auto position = [&](Slot slot) {
    return slot < cut.input_count ? positions[slot] : size + slot - cut.slot_count();
  };

  Border edge;
  std::vector<Slot> edge_slots;
  for (const auto [row, column, slot] : found) {
    if (position(row) >= size) {
      edge.width = std::max(edge.width, position(row) - size + 1);
      edge.entries.push_back({position(row), position(column)});
      edge_slots.push_back(slot);
    } else if (row == column) {
      hessian[position(row)] = slot;
    } else {
      entries.push_back({position(row), position(column)});
      hessian.push_back(slot);
    }
  }
  pattern = std::make_shared<FactorPattern>(size, entries);
  entries.insert(entries.end(), edge.entries.begin(), edge.entries.end());
  hessian.insert(hessian.end(), edge_slots.begin(), edge_slots.end());
  if (edge.width > 0) border = std::make_shared<Border>(std::move(edge));
}

}  // namespace tmbpy
