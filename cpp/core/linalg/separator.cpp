// The multilevel scheme of Karypis and Kumar (1998): merge neighbours until the graph is small, split that, and
// improve the split at each level on the way back.
#include "core/linalg/separator.hpp"

#include <array>
#include <cmath>
#include <optional>
#include <queue>
#include <random>
#include <utility>

namespace tmbpy {
namespace {

constexpr int small_graph = 120, starts = 4;
constexpr int patience = 200;  // moves without a gain

// Each vertex and each edge stands for some number of the original ones.
struct Level {
  Adjacency graph;
  std::vector<int> weights, edge_weights;
};

// Pairs each vertex with the free neighbour that it is most strongly tied to.
Level coarsen(const Level& fine, std::vector<int>& merged_into, std::minstd_rand& random) {
  const Adjacency& graph = fine.graph;
  merged_into.assign(graph.size(), -1);
  std::vector<std::array<int, 2>> pairs;
  // In their own order the vertices of a grid would all pair along one axis. A local shuffle spares the cache.
  std::vector<int> turns(graph.size());
  for (int v = 0; v < graph.size(); v++) {
    turns[v] = v;
    std::swap(turns[v], turns[v - random() % std::min(v + 1, 16)]);
  }
  for (const int v : turns) {
    if (merged_into[v] >= 0) continue;
    int partner = v;
    double strongest = 0;
    for (int p = graph.start[v]; p < graph.start[v + 1]; p++) {
      const int u = graph.neighbours[p];
      if (merged_into[u] < 0 && fine.edge_weights[p] > strongest * fine.weights[u])
        strongest = static_cast<double>(fine.edge_weights[p]) / fine.weights[partner = u];
    }
    merged_into[v] = merged_into[partner] = static_cast<int>(pairs.size());
    pairs.push_back({v, partner});
  }
  Level coarse;
  std::vector<int>&neighbours = coarse.graph.neighbours, place(pairs.size(), -1);
  for (const auto& pair : pairs) {
    int& weight = coarse.weights.emplace_back();
    for (const int v : std::span(pair).first(pair[0] == pair[1] ? 1 : 2)) {
      weight += fine.weights[v];
      for (int p = graph.start[v]; p < graph.start[v + 1]; p++) {
        const int u = merged_into[graph.neighbours[p]];
        if (u == merged_into[v]) continue;
        if (place[u] < coarse.graph.start.back()) {
          place[u] = static_cast<int>(neighbours.size());
          neighbours.push_back(u);
          coarse.edge_weights.push_back(0);
        }
        coarse.edge_weights[place[u]] += fine.edge_weights[p];
      }
    }
    coarse.graph.start.push_back(static_cast<int>(neighbours.size()));
  }
  return coarse;
}

class Split {
 public:
  Split(const Level& level, std::vector<Part> parts) : level_(&level), parts_(std::move(parts)), loss_(parts_.size()) {
    for (std::size_t v = 0; v < parts_.size(); v++) totals_[parts_[v]] += level.weights[v];
  }

  const std::vector<Part>& parts() const { return parts_; }
  // Lower for a small separator between even sides.
  double cost() const { return (totals_[separator] + 1) / std::sqrt(totals_[one_side] * totals_[other_side] + 1e-9); }

  void improve() {
    for (int pass = 0, idle = 0; pass < 12 && idle < 2; pass++) idle = advance(Part(pass % 2)) ? 0 : idle + 1;
  }

 private:
  // Moves vertices from the separator to one side, which draws their neighbours on the far side into it. Takes the
  // cheapest move even if it does harm, and in the end goes back to the best state (Fiduccia and Mattheyses 1982).
  bool advance(Part side) {
    const Adjacency& graph = level_->graph;
    const Part far = Part(1 - side);
    std::priority_queue<std::pair<int, int>> queue;
    const auto enqueue = [&](int v) {
      loss_[v] = -level_->weights[v];
      for (const int u : graph[v]) loss_[v] += parts_[u] == far ? level_->weights[u] : 0;
      queue.emplace(-loss_[v], v);
    };
    for (int v = 0; v < graph.size(); v++)
      if (parts_[v] == separator) enqueue(v);
    std::vector<std::pair<int, Part>> since_best;
    const double before = cost();
    double best = before;
    for (int moves = 0, last_gain = 0;
         !queue.empty() && moves < last_gain + patience && 4 * totals_[far] > totals_[side];) {
      const int v = queue.top().second;
      queue.pop();
      if (parts_[v] != separator) continue;  // losses only fall, so a vertex's latest entry came first
      moves++;
      since_best.emplace_back(v, move(v, side));
      for (const int u : graph[v]) {
        if (parts_[u] != far) continue;
        since_best.emplace_back(u, move(u, separator));
        for (const int w : graph[u])
          if (parts_[w] == separator) queue.emplace(-(loss_[w] -= level_->weights[u]), w);
        enqueue(u);
      }
      if (!(cost() < best)) continue;
      best = cost();
      last_gain = moves;
      since_best.clear();
    }
    for (; !since_best.empty(); since_best.pop_back()) move(since_best.back().first, since_best.back().second);
    return best < before;
  }

  Part move(int v, Part to) {
    totals_[parts_[v]] -= level_->weights[v];
    totals_[to] += level_->weights[v];
    return std::exchange(parts_[v], to);
  }

  const Level* level_;
  std::vector<Part> parts_;
  std::vector<int> loss_;  // by how much the separator would grow
  std::array<double, 3> totals_{};
};

// Grows one side breadth first until it is as heavy as the other.
std::vector<Part> grow(const Level& level, int seed) {
  std::vector<Part> parts(level.graph.size(), other_side);
  int lead = std::accumulate(level.weights.begin(), level.weights.end(), 0);
  std::queue<int> frontier;
  const auto reach = [&](int v) {
    if (parts[v] != other_side) return;
    parts[v] = separator;
    lead -= level.weights[v];
    frontier.push(v);
  };
  while (lead > 0) {
    for (; frontier.empty(); seed = (seed + 1) % level.graph.size()) reach(seed);
    const int v = frontier.front();
    frontier.pop();
    parts[v] = one_side;
    lead -= level.weights[v];
    for (const int u : level.graph[v]) reach(u);
  }
  return parts;
}

Split split(const Level& level, std::minstd_rand& random) {
  const int size = level.graph.size();
  if (size > small_graph) {
    std::vector<int> merged_into;
    const Level coarse = coarsen(level, merged_into, random);
    if (coarse.graph.size() < 0.9 * size) {
      const Split rough = split(coarse, random);
      std::vector<Part> parts(size);
      for (int v = 0; v < size; v++) parts[v] = rough.parts()[merged_into[v]];
      Split result(level, std::move(parts));
      result.improve();
      return result;
    }
  }
  std::optional<Split> best;
  for (int start = 0; start < starts; start++) {
    Split candidate(level, grow(level, static_cast<int>(random() % size)));
    candidate.improve();
    if (!best || candidate.cost() < best->cost()) best = std::move(candidate);
  }
  return *best;
}

}  // namespace

std::vector<Part> find_separator(const Adjacency& graph) {
  std::minstd_rand random;  // the standard fixes its sequence
  return split({graph, std::vector<int>(graph.size(), 1), std::vector<int>(graph.neighbours.size(), 1)}, random)
      .parts();
}

}  // namespace tmbpy
