#include "core/program/edge_pushing.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <span>
#include <unordered_map>

#include "core/graph/block_operator.hpp"
#include "core/memory.hpp"

namespace tmbpy {
namespace {

// Terms of a sparse matrix, filed by row. Equal entries are merged only when their row is taken, which needs
// no hash table and gives each row consecutive slots.
class PendingTerms {
 public:
  struct Entry {
    Slot column, slot;
    int level;  // the products of this level may read it
  };

  PendingTerms(Slot size, Slot input_count, Slot unused)
      : last_(size, -1), position_(size, -1), input_count_(input_count), unused_(unused) {}

  int add(Slot row, Slot column, int level) {
    const int term = static_cast<int>(terms_.size());
    terms_.push_back({last_[row], {column, unused_, level}});
    return last_[row] = term;
  }

  const std::vector<Entry>& take(Slot row, Slot& slot_count) {
    entries_.clear();
    own_terms_.clear();
    for (int term = last_[row]; term >= 0; term = terms_[term].previous) {
      Entry& own = *own_terms_.emplace_back(&terms_[term].entry);
      int& position = position_[own.column];
      if (position < 0) {
        position = static_cast<int>(entries_.size());
        entries_.push_back({own.column, 0, 0});
      }
      entries_[position].level = std::max(entries_[position].level, own.level);
    }
    line_up_inputs();
    for (Entry& entry : entries_) position_[entry.column] = entry.slot = slot_count++;
    for (Entry* own : own_terms_) own->slot = position_[own->column];
    for (const Entry& entry : entries_) position_[entry.column] = -1;
    return entries_;
  }

  // How many entries at the front of the latest row are inputs in order, and all of one level.
  std::size_t lined_up() const { return lined_up_; }

  // For a row that was never taken, this is the unused slot.
  Slot slot(int term) const { return terms_[term].entry.slot; }

 private:
  struct Term {
    int previous;
    Entry entry;
  };

  // A recursion that reads inputs at every step carries them all along. In order, they are pushed as vectors.
  void line_up_inputs() {
    const auto is_input = [&](const Entry& entry) { return entry.column < input_count_; };
    lined_up_ = std::ranges::count_if(entries_, is_input);
    if (lined_up_ < shortest_lined_up) {
      lined_up_ = 0;
      return;
    }
    std::ranges::sort(entries_, {}, &Entry::column);
    const auto inputs = std::span(entries_).first(lined_up_);
    const int level = std::ranges::max(inputs, {}, &Entry::level).level;
    for (Entry& entry : inputs) entry.level = level;
  }

  static constexpr std::size_t shortest_lined_up = 24;

  std::vector<Term> terms_;
  std::vector<int> last_, position_;
  std::vector<Entry> entries_;
  std::vector<Entry*> own_terms_;
  std::size_t lined_up_ = 0;
  Slot input_count_, unused_;
};

// Building and differentiating a product takes about 100 bytes at the peak. Slots are numbered in 32 bits.
std::size_t product_limit() {
  return std::min<std::size_t>(static_cast<std::size_t>(memory_limit() / 200), 200'000'000);
}

constexpr int most_kept_sums = 32;

class EdgePusher {
 public:
  EdgePusher(const Cut& cut, WideSums wide_sums, Slot& slot_count)
      : cut_(cut),
        next_variable_(cut.slot_count()),
        last_variable_(next_variable_ + (wide_sums == WideSums::keep ? 2 * most_kept_sums : 0)),
        slot_count_(slot_count),
        unused_(slot_count++),
        weights_(last_variable_, cut.input_count, unused_),
        slopes_(cut.slot_count(), cut.input_count, unused_) {}

  void add_local(int batch, int lanes, const LocalDerivative& derivative, bool second) {
    std::vector<int> terms(lanes);
    for (int lane = 0; lane < lanes; lane++) {
      const Slot row = derivative.row[lane], column = derivative.column[lane];
      const bool repeated = lane > 0 && row == derivative.row[lane - 1] && column == derivative.column[lane - 1];
      terms[lane] = repeated ? terms[lane - 1] : second ? add_weight(row, column, 0) : slopes_.add(row, column, 0);
    }
    outputs_.push_back({batch, derivative.node, second, std::move(terms)});
  }

  std::optional<std::vector<HessianEntry>> eliminate_stored_values(double budget) {
    // The template's own order. Going level by level keeps hoisted values alive together, which fills W in.
    std::vector<Slot> order;
    for (Slot slot = cut_.input_count; slot < cut_.slot_count(); slot++)
      if (cut_.varies[slot]) order.push_back(slot);
    std::ranges::stable_sort(order, {}, [&](Slot slot) { return cut_.rank[slot]; });
    std::unordered_map<Slot, const Call*> linear_calls;  // by last result
    for (const Call& call : cut_.main.calls)
      if (call.block->linear_map()) linear_calls[call.results + call.block->result_size - 1] = &call;
    for (auto value = order.rbegin(); value != order.rend(); ++value) {
      if (!linear_calls.empty() && linear_calls.contains(*value)) {
        const Call& call = *linear_calls[*value];
        eliminate_linear(call);
        value += call.block->result_size - 1;
      } else if (const auto& weights = weights_.take(*value, slot_count_); !weights.empty()) {
        const Row& slopes = slopes_.take(*value, slot_count_);
        is_wide_sum(*value, weights, slopes) ? keep(*value, weights, slopes)
                                             : push(*value, weights, slopes, weights_.lined_up());
      }
      // The budget is for small blocks, which are alike, so a few of them tell the total.
      const double share = static_cast<double>(value - order.rbegin()) / static_cast<double>(order.size());
      if (static_cast<double>(products_.size()) > budget * std::min(1.0, 0.05 + 1.5 * share)) return {};
    }

    std::vector<HessianEntry> hessian;
    for (Slot row = 0; row < cut_.input_count; row++)
      for (const auto& entry : weights_.take(row, slot_count_))
        hessian.push_back({std::max(row, entry.column), std::min(row, entry.column), entry.slot});
    for (Slot row = cut_.slot_count(); row < next_variable_; row++)
      for (const auto& entry : weights_.take(row, slot_count_)) hessian.push_back({row, entry.column, entry.slot});
    return hessian;
  }

  void emit(Program& program) {
    for (auto& [batch, node, second, terms] : outputs_) {
      for (int& term : terms) term = (second ? weights_ : slopes_).slot(term);
      program.batches[batch].out.push_back({node, std::make_shared<Index>(std::move(terms))});
    }
    for (Batch& batch : constants_) {
      const int lanes = batch.lanes;
      program.append({{std::move(batch)}, {{0, 0, lanes}}});
    }
    emit_products(program);
  }

 private:
  // Each kind is a batch. Those from a lined-up row are kept apart, since their columns come in long stretches.
  enum Kind { single, doubled, lined_up, kinds };

  // work[target] += (doubled ? 2 : 1) * work[left] * work[right]
  struct Product {
    int target;  // a term of W, or the complement of a slot
    Slot left, right;
    int step;  // the level times `kinds`, plus the kind
  };

  struct Output {
    int batch;
    NodeId node;
    bool second;
    std::vector<int> terms;
  };

  int add_weight(Slot a, Slot b, int level) {
    const auto rank = [&](Slot slot) { return slot < cut_.slot_count() ? cut_.rank[slot] : slot - last_variable_; };
    return rank(a) >= rank(b) ? weights_.add(a, b, level) : weights_.add(b, a, level);
  }

  void add_product(int target, Slot left, Slot right, int level, Kind kind = single) {
    products_.push_back({target, left, right, kinds * level + kind});
    step_count_ = std::max(step_count_, kinds * (level + 1));
  }

  using Row = std::vector<PendingTerms::Entry>;

  Slot add_constants(std::vector<double> values) {
    Batch& batch = constants_.emplace_back();
    batch.lanes = static_cast<int>(values.size());
    std::vector<Slot> slots(batch.lanes);
    std::iota(slots.begin(), slots.end(), std::exchange(slot_count_, slot_count_ + batch.lanes));
    values.resize(batch.lanes + padding);
    batch.data.push_back({batch.kernel.input(), std::make_shared<std::vector<double>>(std::move(values))});
    return batch.out.emplace_back(Column{batch.data[0].node, std::make_shared<Index>(std::move(slots)), 0, true})[0];
  }

  // For y = Z x, the diagonal of W in y becomes Z' diag(w) Z in one call. Its other entries are pushed as usual.
  void eliminate_linear(const Call& call) {
    const auto [matrix, gram] = *call.block->linear_map();
    const int rows = call.block->result_size, columns = call.block->operand_sizes[0];
    const Slot x = call.operands[0], one = add_constants({1}),
               diagonal = std::exchange(slot_count_, slot_count_ + rows);
    Slot coefficients = -1;
    int ready = -1;
    Row others, slopes;
    for (int i = rows; i-- > 0;) {
      others.clear();
      slopes.clear();
      for (const auto& entry : weights_.take(call.results + i, slot_count_)) {
        if (entry.column != call.results + i) {
          others.push_back(entry);
          continue;
        }
        add_product(~(diagonal + i), entry.slot, one, entry.level);
        ready = std::max(ready, entry.level + 1);
      }
      if (others.empty()) continue;
      if (coefficients < 0) coefficients = add_constants({matrix, matrix + std::ptrdiff_t{rows} * columns});
      for (int k = 0; k < columns; k++)
        if (cut_.varies[x + k] && matrix[i + k * rows] != 0) slopes.push_back({x + k, coefficients + i + k * rows, 0});
      push(call.results + i, others, slopes, 0);
    }
    if (ready < 0) return;
    check_room(gram->result_size);
    const Slot results = std::exchange(slot_count_, slot_count_ + gram->result_size);
    grams_.emplace(ready, Call{gram, {diagonal, 0}, results});
    for (int j = 0; j < columns; j++)
      for (int k = j; k < columns; k++)
        if (cut_.varies[x + j] && cut_.varies[x + k])
          add_product(add_weight(x + k, x + j, ready + 1), results + k + j * columns, one, ready);
  }

  bool is_wide_sum(Slot value, const Row& weights, const Row& slopes) const {
    return next_variable_ < last_variable_ && slopes.size() >= narrowest_kept_sum &&
           (weights.size() >= narrowest_kept_sum ||
            std::ranges::count(weights, value, &PendingTerms::Entry::column) > 0);
  }

  // The value's weights pass to a free variable, which a multiplier ties to what the value is a function of.
  void keep(Slot value, const Row& weights, const Row& slopes) {
    const Slot one = add_constants({1, -1}), multiplier = next_variable_++, free = next_variable_++;
    for (const auto [partner, weight, level] : weights)
      add_product(add_weight(partner == value ? free : partner, free, level + 1), weight, one, level);
    for (const auto& slope : slopes) add_product(add_weight(slope.column, multiplier, 1), slope.slot, one, 0);
    add_product(add_weight(free, multiplier, 1), one + 1, one, 0);
  }

  void push(Slot value, const Row& weights, const Row& slopes, std::size_t in_line) {
    check_room((weights.size() + slopes.size() / 2 + 1) * slopes.size());
    for (std::size_t i = 0; i < slopes.size(); i++) {
      const auto [a, slope, unused_level] = slopes[i];
      // An input's terms with other inputs are filed under either, and so do not stay together.
      const std::size_t stretch = a >= cut_.input_count ? in_line : 0;
      for (std::size_t k = 0; k < weights.size(); k++) {
        const auto [partner, weight, level] = weights[k];
        if (partner != value) {
          const Kind kind = a == partner ? doubled : k < stretch ? lined_up : single;
          add_product(add_weight(a, partner, level + 1), weight, slope, level, kind);
          continue;
        }
        const Slot scaled = slot_count_++;
        add_product(~scaled, weight, slope, level);
        for (std::size_t j = 0; j <= i; j++)
          add_product(add_weight(a, slopes[j].column, level + 2), scaled, slopes[j].slot, level + 1);
      }
    }
  }

  void check_room(std::size_t more) const {
    if (products_.size() + more <= limit_) return;
    throw Error(Error::Kind::too_large,
                "the Hessian in the random effects needs more than " + std::to_string(limit_) +
                    " products. The usual causes are a recursion that builds states from many of them, and sums over "
                    "many of them inside a nonlinear function, of which a fit keeps " +
                    std::to_string(most_kept_sums) + " apart and sampling none");
  }

  void emit_products(Program& program) const {
    std::vector<int> next_lane(step_count_);
    for (const Product& product : products_) next_lane[product.step]++;
    std::array<int, kinds> lanes{};
    const int first_batch = static_cast<int>(program.batches.size());
    for (int step = 0; step < step_count_; step++) {
      for (auto [gram, end] = grams_.equal_range(step / kinds); step % kinds == 0 && gram != end; ++gram)
        program.append({{}, {{Step::of_calls, 0, 1}}, {gram->second}});
      const int count = next_lane[step], begin = next_lane[step] = lanes[step % kinds];
      lanes[step % kinds] += count;
      if (count > 0) program.schedule.push_back({first_batch + step % kinds, begin, begin + count});
    }

    std::array<std::array<std::vector<Slot>, 3>, kinds> columns;
    for (int kind = 0; kind < kinds; kind++)
      for (auto& column : columns[kind]) column.resize(lanes[kind]);
    for (const auto [target, left, right, step] : products_) {
      const int lane = next_lane[step]++;
      columns[step % kinds][0][lane] = target < 0 ? ~target : weights_.slot(target);
      columns[step % kinds][1][lane] = left;
      columns[step % kinds][2][lane] = right;
    }
    for (int kind = 0; kind < kinds; kind++)
      program.batches.push_back(product_batch(columns[kind], kind == doubled ? 2 : 1));
  }

  static Batch product_batch(std::array<std::vector<Slot>, 3>& columns, double factor) {
    Batch batch;
    batch.lanes = static_cast<int>(columns[0].size());
    if (batch.lanes == 0) return batch;
    Graph& kernel = batch.kernel;
    for (int k = 1; k < 3; k++) batch.in.push_back({kernel.input(), std::make_shared<Index>(std::move(columns[k]))});
    const NodeId product = kernel.apply(Op::mulz, batch.in[0].node, batch.in[1].node);
    batch.out.push_back(
        {kernel.apply(Op::mul, product, kernel.constant(factor)), std::make_shared<Index>(std::move(columns[0]))});
    return batch;
  }

  const Cut& cut_;
  Slot next_variable_, last_variable_;
  Slot& slot_count_;
  Slot unused_;
  PendingTerms weights_, slopes_;
  std::vector<Output> outputs_;
  std::vector<Product> products_;
  std::vector<Batch> constants_;
  std::multimap<int, Call> grams_;  // by the level that reads them
  int step_count_ = 0;
  std::size_t limit_ = product_limit();
};

}  // namespace

std::optional<std::vector<HessianEntry>> push_edges(const Cut& cut, const std::vector<LocalDerivatives>& local,
                                                    WideSums wide_sums, double budget, Program& backward,
                                                    Slot& slot_count) {
  EdgePusher pusher(cut, wide_sums, slot_count);
  for (int batch = 0; batch < static_cast<int>(local.size()); batch++) {
    const int lanes = backward.batches[batch].lanes;
    for (const auto& derivative : local[batch].first) pusher.add_local(batch, lanes, derivative, false);
    for (const auto& derivative : local[batch].second) pusher.add_local(batch, lanes, derivative, true);
  }
  auto hessian = pusher.eliminate_stored_values(budget);
  if (hessian) pusher.emit(backward);
  return hessian;
}

}  // namespace tmbpy
