#include "tmbpy/calls.hpp"

#include <deque>

#include "runtime/recording.hpp"
#include "runtime/run.hpp"
#include "runtime/tape.hpp"

namespace tmbpy::model {
namespace {

// A matrix that a loop multiplies by again and again goes to the host once.
struct Bundle {
  std::vector<Taped> elements;
  std::int32_t number;
};
std::deque<Bundle> recent_bundles;

bool same(const Taped& a, const Taped& b) {
  return is_variable(a) == is_variable(b) && (is_variable(a) ? node_of(a) == node_of(b) : peek(a) == peek(b));
}

std::int32_t bundle(Span<const Taped> elements) {
  constexpr std::ptrdiff_t smallest_remembered = 256;
  constexpr std::size_t most_remembered = 8;
  const bool remembers = elements.size >= smallest_remembered;
  for (std::size_t k = 0; remembers && k < recent_bundles.size(); k++) {
    const std::vector<Taped>& known = recent_bundles[k].elements;
    if (!std::equal(known.begin(), known.end(), elements.begin(), elements.end(), same)) continue;
    std::swap(recent_bundles[k], recent_bundles[0]);
    return recent_bundles[0].number;
  }
  std::vector<std::int32_t> nodes;
  for (const Taped& element : elements) nodes.push_back(node_of(element));
  const std::int32_t number = current_host().bundle(current_host().self, nodes.data(), static_cast<int>(nodes.size()));
  require(number >= 0);
  if (remembers) recent_bundles.push_front({{elements.begin(), elements.end()}, number});
  if (recent_bundles.size() > most_remembered) recent_bundles.pop_back();
  return number;
}

void check_call(const char* failure) {
  if (failure) fail(failure);
}

}  // namespace

void forget_bundles() { recent_bundles.clear(); }

bool call_block(const abi::Block& block, Span<const double> first, Span<const double> second, Span<double> results) {
  const abi::BlockValues values{{first.first, second.first}, results.first, static_cast<int>(results.size)};
  check_call(services().evaluate(&block, &values));
  return true;
}

bool call_block(const abi::Block& block, Span<const Taped> first, Span<const Taped> second, Span<Taped> results) {
  std::vector<double> numbers(first.size + second.size + results.size);
  double* next = numbers.data();
  bool varies = false;
  for (const Span<const Taped>& operand : {first, second})
    for (const Taped& x : operand) {
      *next++ = peek(x);
      varies = varies || is_variable(x);
    }
  if (!varies) {
    call_block(block, Span<const double>{numbers.data()}, {numbers.data() + first.size}, {next, results.size});
    std::copy_n(next, results.size, results.first);
    return true;
  }
  const abi::BlockValues values{{numbers.data(), numbers.data() + first.size}, next, static_cast<int>(results.size)};
  const std::int32_t number = current_host().block(current_host().self, &block, &values);
  require(number >= 0);
  const std::int32_t operands[] = {bundle(first), second.size > 0 ? bundle(second) : -1};
  const std::int32_t node =
      made(current_host().call(current_host().self, number, operands[0], operands[1]), results.size);
  for (std::int32_t k = 0; k < results.size; k++) results.first[k] = variable(node + k, next[k]);
  return true;
}

const abi::Function& special(abi::Special which) { return *services().special(which); }

void expand(const abi::Function& function, const double* arguments, int order, double* coefficients) {
  check_call(function.taylor(arguments, order, coefficients));
}

}  // namespace tmbpy::model
