#include "bindings/bindings.hpp"
#include "core/sample/chain.hpp"
#include "core/sample/handover.hpp"
#include "core/sample/joint_whitening.hpp"

namespace tmbpy::bindings {
namespace {

// The points in columns, and the statistics under ArviZ's names.
std::pair<Matrix, std::map<std::string, Vector>> advance(Chain& chain, double seconds) {
  const std::vector<Draw> draws = chain.advance(seconds);
  const auto count = std::ssize(draws);
  Matrix points(draws.empty() ? 0 : draws[0].point.size(), count);
  for (Eigen::Index k = 0; k < count; k++) points.col(k) = draws[k].point;
  const auto column = [&](auto field) -> Vector {
    return Vector::NullaryExpr(count, [&](Eigen::Index k) { return static_cast<double>(field(draws[k])); });
  };
  return {std::move(points),
          {{"lp", column([](const Draw& draw) { return draw.log_density; })},
           {"step_size", column([](const Draw& draw) { return draw.step_size; })},
           {"acceptance_rate", column([](const Draw& draw) { return draw.transition.acceptance_rate; })},
           {"energy", column([](const Draw& draw) { return draw.transition.energy; })},
           {"tree_depth", column([](const Draw& draw) { return draw.transition.depth; })},
           {"n_steps", column([](const Draw& draw) { return draw.transition.steps; })},
           {"diverging", column([](const Draw& draw) { return draw.transition.diverged; })}}};
}

}  // namespace

void bind_sampling(py::module_& module) {
  py::class_<FixedMap>(module, "FixedMap").def(py::init<Vector, Matrix, Objective&>(), WithoutGil());
  py::class_<Whitening>(module, "Whitening")
      .def(py::init())
      .def(py::init<FixedMap>())
      .def("apply", [](Whitening& whitening, const Vector& z) {
        Vector x;
        whitening.apply(z, x);
        return x;
      });

  module.def("joint_whitenings", joint_whitenings, WithoutGil());

  py::class_<ChainOptions>(module, "ChainOptions")
      .def(py::init<int, int, int, int, double, bool, int>(), py::arg("warmup"), py::arg("draws"), py::arg("thin"),
           py::arg("max_depth"), py::arg("target_acceptance"), py::arg("trusts_whitening"), py::arg("longest_warmup"));

  py::class_<Chain>(module, "Chain")
      .def(py::init<const Objective&, Whitening, const Vector&, const ChainOptions&,
                    const std::vector<std::uint32_t>&>())
      .def("advance", advance, WithoutGil())
      .def("stop", &Chain::stop)
      .def_property_readonly("iteration", &Chain::iteration)
      .def_property_readonly("warmup", &Chain::warmup)
      .def_property_readonly("finished", &Chain::finished);

  module.def("write_handover", write_handover);
}

}  // namespace tmbpy::bindings
