#include "bindings/bindings.hpp"
#include "core/error.hpp"
#include "core/objective/bias.hpp"
#include "core/objective/blame.hpp"
#include "core/objective/combination.hpp"
#include "core/objective/dependence.hpp"
#include "core/objective/given_data.hpp"
#include "core/objective/quadrature.hpp"
#include "core/objective/quantities.hpp"
#include "core/objective/workload.hpp"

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

LaplaceSweeps& solved(Laplace& laplace, const Point& x) {
  if (LaplaceSweeps* sweeps = laplace.at_mode(x)) return *sweeps;
  throw Error(Error::Kind::template_run, laplace.failure());
}

// Values, rows and columns.
std::tuple<Vector, Eigen::VectorXi, Eigen::VectorXi> inner_hessian(Laplace& laplace, const Point& x) {
  const LaplaceSweeps& sweeps = solved(laplace, x);
  const auto size = std::ssize(sweeps.hessian_entries());
  const auto side = [&](int MatrixEntry::* member) {
    return Eigen::VectorXi::NullaryExpr(size,
                                        [&, member](Eigen::Index k) { return sweeps.hessian_entries()[k].*member; });
  };
  return {Vector::Map(sweeps.hessian_values().data(), size), side(&MatrixEntry::row), side(&MatrixEntry::column)};
}

template <auto method>
Matrix for_each_column(const SparseCholesky& factor, Matrix columns) {
  for (Eigen::Index k = 0; k < columns.cols(); k++) (factor.*method)(columns.col(k));
  return columns;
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
      .def("complete", &Objective::complete, WithoutGil())
      .def("restart", &Objective::restart);

  py::classh<Joint, Objective>(module, "Joint")
      .def(py::init<ProblemPointer>(), WithoutGil())
      .def("hessian", &Joint::hessian, WithoutGil());

  py::classh<JointGivenData, Objective>(module, "JointGivenData")
      .def(py::init<ProblemPointer>(), WithoutGil())
      .def("hessian", &JointGivenData::hessian, WithoutGil());

  py::classh<SparseCholesky>(module, "Factor")
      .def("solve", for_each_column<&SparseCholesky::solve>, WithoutGil())
      .def("solve_root", for_each_column<&SparseCholesky::solve_root>, WithoutGil())
      .def("solve_root_transposed", for_each_column<&SparseCholesky::solve_root_transposed>, WithoutGil());

  py::classh<ConditionalGaussian>(module, "ConditionalGaussian")
      .def_readonly("slopes", &ConditionalGaussian::slopes)
      // A copy, since a factor has a work space and threads may share the Gaussian.
      .def_property_readonly("precision", [](const ConditionalGaussian& gaussian) { return gaussian.precision; });

  py::classh<Laplace, Objective>(module, "Laplace")
      .def(py::init<ProblemPointer>(), WithoutGil())
      .def("conditional", &Laplace::conditional, WithoutGil())
      .def(
          "precision", [](Laplace& laplace, const Point& x) { return solved(laplace, x).factor(); }, WithoutGil())
      .def("inner_hessian", inner_hessian, WithoutGil())
      .def(
          "mixed_hessian", [](Laplace& laplace, const Point& x) { return solved(laplace, x).mixed_hessian(); },
          WithoutGil())
      .def("expansion_error", &Laplace::expansion_error, WithoutGil())
      .def("follow_latest_mode", &Laplace::follow_latest_mode)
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

  py::classh<Quadrature, Laplace>(module, "Quadrature").def(py::init<ProblemPointer, Vector, Vector>(), WithoutGil());

  py::class_<Blocks>(module, "Blocks")
      .def(py::init<ProblemPointer>(), WithoutGil())
      .def_property_readonly(
          "of_effects",
          [](const Blocks& blocks) {
            return Eigen::VectorXi(Eigen::VectorXi::Map(blocks.of_effects().data(), std::ssize(blocks.of_effects())));
          })
      .def(
          "values",
          [](Blocks& blocks, const Point& point, const Eigen::Ref<const Matrix>& shifts) {
            Matrix values(blocks.count(), shifts.cols());
            for (Eigen::Index k = 0; k < shifts.cols(); k++) values.col(k) = blocks.values(point, shifts.col(k));
            return values;
          },
          WithoutGil());

  py::class_<Combination>(module, "Combination")
      .def(py::init<ProblemPointer, const std::vector<int>&, const std::vector<double>&>(), WithoutGil())
      .def_property_readonly("needs_random_effects", &Combination::needs_random_effects)
      .def("value_and_gradient", &Combination::value_and_gradient, WithoutGil());
  module.def("bias_corrected", bias_corrected, WithoutGil());
  module.def("conditional_covariance", conditional_covariance, WithoutGil());
  module.def("blame_operation", blame_operation, WithoutGil());
  module.def("ignored_inputs", ignored_inputs, WithoutGil());

  py::class_<Work>(module, "Work")
      .def_readonly("formula", &Work::formula)
      .def_readonly("count", &Work::count)
      .def_readonly("steps", &Work::steps)
      .def_readonly("cost", &Work::cost)
      .def_readonly("inner", &Work::inner);
  py::class_<Workload>(module, "Workload")
      .def_readonly("operations", &Workload::operations)
      .def_readonly("parts", &Workload::parts)
      .def_readonly("setup_cost", &Workload::setup_cost)
      .def_readonly("gradient_cost", &Workload::gradient_cost)
      .def_readonly("hessian_cost", &Workload::hessian_cost)
      .def_readonly("factor_cost", &Workload::factor_cost)
      .def_readonly("row_sizes", &Workload::row_sizes)
      .def_readonly("wide_sums", &Workload::wide_sums)
      .def_readonly("factor_size", &Workload::factor_size);
  module.def("workload", workload, WithoutGil());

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
