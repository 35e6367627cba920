#include "tmbpy/calls.hpp"

#include <deque>

#include "runtime/recording.hpp"
#include "runtime/run.hpp"

namespace tmbpy::model {
namespace {

// CppAD has no public way to tell whether two scalars are the same variable. An explicit instantiation may name
// a private member.
CppAD::addr_t address_on_tape(const Taped& x);
template <CppAD::addr_t Taped::* member>
struct AddressReader {
  friend CppAD::addr_t address_on_tape(const Taped& x) { return x.*member; }
};
template struct AddressReader<&Taped::taddr_>;

bool same(const Taped& a, const Taped& b) {
  return is_variable(a) == is_variable(b) &&
         (is_variable(a) ? address_on_tape(a) == address_on_tape(b) : peek(a) == peek(b));
}

// A matrix that a loop multiplies by again and again goes on the tape once.
struct Bundle {
  std::vector<Taped> elements;
  Taped handle;
};
std::deque<Bundle> recent_bundles;

Taped bundle(Span<const Taped> elements) {
  constexpr std::ptrdiff_t smallest_remembered = 256;
  constexpr std::size_t most_remembered = 8;
  const bool remembers = elements.size >= smallest_remembered;
  for (std::size_t k = 0; remembers && k < recent_bundles.size(); k++) {
    const std::vector<Taped>& known = recent_bundles[k].elements;
    if (!std::equal(known.begin(), known.end(), elements.begin(), elements.end(), same)) continue;
    std::swap(recent_bundles[k], recent_bundles[0]);
    return recent_bundles[0].handle;
  }
  // CppAD needs a variable among a call's arguments, so a bundle of constants has one in front that nothing reads.
  std::vector<Taped> arguments{anchor()};
  arguments.insert(arguments.end(), elements.begin(), elements.end());
  Taped handle;
  const double unused = 0;
  record_extension(Extension::bundle, 0, {arguments.data(), elements.size + 1}, &unused, {&handle, 1});
  if (remembers) recent_bundles.push_front({{elements.begin(), elements.end()}, handle});
  if (recent_bundles.size() > most_remembered) recent_bundles.pop_back();
  return handle;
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
  const Taped operands[] = {bundle(first), second.size > 0 ? bundle(second) : Taped()};
  record_extension(Extension::block, number, {operands, second.size > 0 ? 2 : 1}, next, results);
  return true;
}

const abi::Function& special(abi::Special which) { return *services().special(which); }

void expand(const abi::Function& function, const double* arguments, int order, double* coefficients) {
  check_call(function.taylor(arguments, order, coefficients));
}

}  // namespace tmbpy::model
