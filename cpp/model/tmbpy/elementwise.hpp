// Lets a function of scalars take any mix of scalars and vectors.
#pragma once

#include <type_traits>

#include "tmbpy/containers.hpp"

namespace tmbpy::model {

template <class Derived>
typename Derived::Scalar element_of(const Eigen::DenseBase<Derived>*);
void element_of(...);

template <class T>
using ContainerElement = decltype(element_of(static_cast<const T*>(nullptr)));

template <class T>
constexpr bool is_container = !std::is_void_v<ContainerElement<T>>;

template <class T>
using Element = std::conditional_t<is_container<T>, ContainerElement<T>, T>;

template <class T>
constexpr bool is_taped = std::is_same_v<Element<T>, Taped>;

template <class Widest, class... Others>
struct Wider {
  using type = Widest;
};
template <class Widest, class Next, class... Others>
struct Wider<Widest, Next, Others...>
    : Wider<std::conditional_t<std::is_convertible_v<Next, Widest>, Widest, Next>, Others...> {};

// The scalar that a mix of arguments is computed in. It does not exist unless all are numeric.
template <class... Arguments>
using Common =
    std::enable_if_t<(is_scalar<Element<Arguments>> && ...), typename Wider<double, Element<Arguments>...>::type>;

template <class... Arguments>
constexpr bool has_container = (is_container<Arguments> || ...);

template <class... Arguments>
using Elementwise = std::conditional_t<has_container<Arguments...>, vector<Common<Arguments...>>, Common<Arguments...>>;

// A scalar or a vector, read as a vector of any length.
template <class Type>
class Argument {
 public:
  template <class T>
  explicit Argument(const T& x) : repeats_(!is_container<T>) {
    if constexpr (!is_container<T>) {
      values_.setConstant(1, Type(x));
    } else if constexpr (T::IsVectorAtCompileTime) {
      values_ = x;
    } else {
      values_ = matrix<Type>(x).vec();
    }
  }

  const Type& operator[](Eigen::Index i) const { return values_.data()[repeats_ ? 0 : i]; }

  // `size` is the length of the vectors seen so far, or -1.
  void agree_on(Eigen::Index& size, const char* function) const {
    if (repeats_) return;
    if (size >= 0 && size != values_.size()) fail_sizes(function, {size, 1}, {values_.size(), 1});
    size = values_.size();
  }

 private:
  vector<Type> values_;
  bool repeats_;
};

template <class Type, class Function, class... Arguments>
vector<Type> map_over(const char* name, Function function, const Arguments&... arguments) {
  Eigen::Index size = -1;
  (arguments.agree_on(size, name), ...);
  vector<Type> result(size);
  for (Eigen::Index i = 0; i < size; i++) result(i) = function(arguments[i]...);
  return result;
}

template <class Function, class... Arguments>
Elementwise<Arguments...> elementwise(const char* name, Function function, const Arguments&... arguments) {
  using Type = Common<Arguments...>;
  if constexpr ((is_container<Arguments> || ...)) {
    return map_over<Type>(name, function, Argument<Type>(arguments)...);
  } else {
    return function(Type(arguments)...);
  }
}

}  // namespace tmbpy::model
