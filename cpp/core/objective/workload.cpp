#include "core/objective/workload.hpp"

#include <cmath>
#include <map>

#include "core/graph/block_operator.hpp"
#include "core/graph/spelling.hpp"
#include "core/objective/dependence.hpp"
#include "core/objective/hessian_layout.hpp"
#include "core/record/conform.hpp"
#include "core/run/executable.hpp"

namespace tmbpy {
namespace {

const char* name_of(Op op) {
  if (const char* name = spelling(op)) return name;
  switch (op) {
    case Op::less: return " < ";
    case Op::less_equal: return " <= ";
    case Op::equal: return " == ";
    case Op::neg: return "-";
    case Op::logistic: return "invlogit";
    case Op::log_add_exp: return "logspace_add";
    case Op::normal_cdf: return "pnorm";
    default: return "f";
  }
}

// Parameters appear by name, other stored values as "_", and data as "data".
class FormulaWriter {
 public:
  FormulaWriter(const Batch& batch, const Cut& cut, const Layout& layout) : kernel_(batch.kernel) {
    for (const DataColumn& column : batch.data) leaves_[column.node] = "data";
    for (const Column& column : batch.in) {
      const std::string element = column[0] < cut.input_count ? layout.input_name(column[0]) : "_";
      const std::size_t bracket = column.index->pattern() == Pattern::uniform ? element.npos : element.find('[');
      leaves_[column.node] = element.substr(0, bracket) + (bracket == element.npos ? "" : "[i]");
    }
    write(batch.out[0].node, false);
  }

  std::string text() const { return text_.size() > longest ? text_.substr(0, longest - 3) + "..." : text_; }

 private:
  static constexpr std::size_t longest = 70;

  void write(NodeId id, bool encloses) {
    if (text_.size() > longest) return;
    const auto [op, a, b] = kernel_[id];
    if (is_leaf(op)) {
      text_ += op == Op::input ? leaves_[id] : describe(std::round(kernel_.value(id) * 1000) / 1000);
      return;
    }
    const std::string name = name_of(op);
    const bool infix = name[0] == ' ', tight = op == Op::mul || op == Op::mulz || op == Op::div;
    const bool brackets = infix ? encloses && !tight : op != Op::neg;
    text_ += (infix ? "" : name) + (brackets ? "(" : "");
    write(a, tight || op == Op::neg);
    if (is_binary(op)) {
      const bool divisor = op == Op::div && is_binary(kernel_[b].op);
      text_ += (infix ? name : ", ") + (divisor ? "(" : "");
      write(b, !divisor && (tight || op == Op::sub));
      text_ += divisor ? ")" : "";
    }
    text_ += brackets ? ")" : "";
  }

  const Graph& kernel_;
  std::map<NodeId, std::string> leaves_;
  std::string text_;
};

void add_parts(const Program& program, bool inner, const Cut& cut, const Layout& layout, std::vector<Work>& parts) {
  std::vector<Work> kernels;
  std::vector<TileCode> codes;
  for (const Batch& batch : program.batches) {
    kernels.push_back({FormulaWriter(batch, cut, layout).text(), batch.lanes, 0, 0, inner});
    codes.emplace_back(batch);
  }
  std::map<std::string, Work> blocks;
  for (const auto [batch, begin, end] : program.schedule) {
    if (batch != Step::of_calls) {
      kernels[batch].steps++;
      kernels[batch].cost += end - begin < narrowest_tile ? (end - begin) * (codes[batch].instruction_count() + 1.0)
                                                          : codes[batch].cost(end - begin);
      continue;
    }
    for (int k = begin; k < end; k++) {
      const BlockOperator& block = *program.calls[k].block;
      Work& work = blocks[block.name()];
      work = {block.name(), work.count + 1, work.steps + (k == begin || work.count == 0), work.cost + block.cost,
              inner};
    }
  }
  parts.insert(parts.end(), kernels.begin(), kernels.end());
  for (const auto& [name, work] : blocks) parts.push_back(work);
}

double cost_of(const Program& program, Slot slot_count) { return Executable(program, slot_count).cost(); }

}  // namespace

Workload workload(const Problem& problem) {
  const Tape& tape = *problem.first_tape();
  const std::vector<int> random = problem.layout().inputs(true);
  const bool integrates = !random.empty();
  const Cut parts = cut(tape.graph, {tape.objective},
                        integrates ? input_flags(tape.graph, random) : std::vector<char>(tape.graph.input_count(), 1),
                        integrates ? VaryingCalls::expand : VaryingCalls::keep);
  Workload result;
  result.operations = tape.graph.size();
  add_parts(parts.setup, false, parts, problem.layout(), result.parts);
  add_parts(parts.main, integrates, parts, problem.layout(), result.parts);
  result.setup_cost = cost_of(parts.setup, parts.slot_count());
  const Derivatives first = differentiate(parts, Order::gradient);
  result.gradient_cost = cost_of(first.program, first.slot_count);
  if (!integrates) return result;

  const Derivatives second = differentiate(parts, Order::hessian, WideSums::keep);
  result.hessian_cost = cost_of(second.program, second.slot_count);
  const HessianLayout layout(second.hessian, parts, random, 0);
  result.row_sizes.resize(random.size());
  for (const auto [row, column] : std::span(layout.entries).first(layout.pattern->entry_positions.size())) {
    result.row_sizes[row]++;
    result.row_sizes[column] += row != column;
  }
  result.wide_sums = layout.border ? layout.border->width / 2 : 0;
  result.factor_size = layout.pattern->rows.size();
  result.factor_cost =
      0.4 * layout.pattern->cost + 4.0 * static_cast<double>(random.size() + result.wide_sums * result.factor_size);
  return result;
}

}  // namespace tmbpy
