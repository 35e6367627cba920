// The external function of bridge.stan. CmdStan compiles this; tmbpy's core is loaded when it first runs.
#pragma once

#include <dlfcn.h>

#include <cstdlib>
#include <iostream>
#include <stan/model/model_header.hpp>
#include <string>
#include <vector>

#include "density.h"

namespace bridge_model_namespace {

class TemplateDensity {
 public:
  TemplateDensity(const std::string& library, const std::string& handover) {
    void* core = dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (!core) quit(dlerror());
    log_density_ = reinterpret_cast<decltype(log_density_)>(dlsym(core, "tmbpy_log_density"));
    failure_ = reinterpret_cast<decltype(failure_)>(dlsym(core, "tmbpy_failure"));
    density_ = reinterpret_cast<decltype(&tmbpy_open)>(dlsym(core, "tmbpy_open"))(handover.c_str());
    if (!density_) quit(failure_());
  }

  double operator()(const Eigen::VectorXd& point, Eigen::VectorXd& gradient) const {
    double value;
    if (!log_density_(density_, point.data(), &value, gradient.data())) quit(failure_());
    return std::isfinite(value) ? value : -INFINITY;
  }

 private:
  // Stan would take an exception for a rejected point, and go on to sample a truncated posterior.
  [[noreturn]] static void quit(const char* reason) {
    std::cerr << "tmbpy: " << reason << std::endl;
    std::_Exit(EXIT_FAILURE);
  }

  decltype(&tmbpy_log_density) log_density_;
  decltype(&tmbpy_failure) failure_;
  void* density_;
};

inline const TemplateDensity& open_once(const std::vector<int>& library, const std::vector<int>& handover) {
  thread_local const TemplateDensity density(std::string(library.begin(), library.end()),
                                             std::string(handover.begin(), handover.end()));
  return density;
}

template <class Point>
stan::return_type_t<Point> template_log_density(const Point& argument, const std::vector<int>& library,
                                                const std::vector<int>& handover, std::ostream*) {
  const Eigen::Matrix<stan::value_type_t<Point>, Eigen::Dynamic, 1> point = argument;
  Eigen::VectorXd gradient(point.size());
  const double value = open_once(library, handover)(stan::math::value_of(point), gradient);
  if constexpr (std::is_same_v<stan::return_type_t<Point>, double>) {
    return value;
  } else {
    return stan::math::precomputed_gradients(value, point, gradient);
  }
}

}  // namespace bridge_model_namespace
