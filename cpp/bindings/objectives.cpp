#include "bindings/bindings.hpp"
#include "core/objective/joint.hpp"
#include "core/objective/quantities.hpp"

namespace tmbpy::bindings {
namespace {

using Numbers = py::array_t<double, py::array::c_style | py::array::forcecast>;

// This is the call that optimisers make in their inner loop, so it copies nothing.
std::pair<double, Numbers> value_and_gradient(Objective& objective, const Numbers& x) {
  Numbers gradient(x.size());
  auto destination = Vector::Map(gradient.mutable_data(), x.size());
  const auto point = Vector::Map(x.data(), x.size());
  double value;
  {
    const py::gil_scoped_release unlocked;
    value = objective.value_and_gradient(point, destination);
  }
  return {value, std::move(gradient)};
}

}  // namespace

// Matrices of points have one in each column.
void bind_objectives(py::module_& module) {
  using ProblemPointer = std::shared_ptr<const Problem>;

  py::classh<Objective>(module, "Objective")
      .def_property_readonly("size", &Objective::size)
      .def("clone", &Objective::clone)
      .def("value", &Objective::value, WithoutGil())
      .def("value_and_gradient", value_and_gradient)
      .def("failure", &Objective::failure)
      .def("complete", &Objective::complete, WithoutGil());

  py::classh<Joint, Objective>(module, "Joint")
      .def(py::init<ProblemPointer>(), WithoutGil())
      .def("hessian", &Joint::hessian, WithoutGil());

  py::classh<ConditionalGaussian>(module, "ConditionalGaussian");

  py::classh<Laplace, Objective>(module, "Laplace")
      .def(py::init<ProblemPointer>(), WithoutGil())
      .def("conditional", &Laplace::conditional, WithoutGil())
      .def("improve_mode", &Laplace::improve_mode, WithoutGil())
      .def("anchor_at", &Laplace::anchor_at, py::arg("point"), py::arg("predicts"), WithoutGil())
      .def(
          "draw",
          [](Laplace& laplace, const Matrix& fixed, const Matrix& noise) {
            Matrix points(fixed.rows() + noise.rows(), fixed.cols());
            Vector log_weights(fixed.cols()), point;
            for (Eigen::Index k = 0; k < fixed.cols(); k++) {
              log_weights[k] = laplace.draw(fixed.col(k), noise.col(k), point);
              points.col(k) = point;
            }
            return std::pair{std::move(points), std::move(log_weights)};
          },
          WithoutGil());

  py::class_<Linearisation>(module, "Linearisation")
      .def_readonly("values", &Linearisation::values)
      .def_readonly("slopes", &Linearisation::slopes)
      .def_readonly("conditional_variances", &Linearisation::conditional_variances);
  module.def("linearise", linearise, WithoutGil());

  py::class_<Quantities>(module, "Quantities")
      .def(py::init<ProblemPointer>(), WithoutGil())
      .def_property_readonly("size", &Quantities::size)
      .def("clone", [](const Quantities& quantities) { return quantities; })
      .def(
          "evaluate",
          [](Quantities& quantities, const Eigen::Ref<const Matrix>& points, Eigen::Ref<Matrix> values) {
            for (Eigen::Index k = 0; k < points.cols(); k++) quantities.evaluate(points.col(k), values.col(k));
          },
          WithoutGil());
}

}  // namespace tmbpy::bindings
