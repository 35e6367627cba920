#include "stan/density.h"

#include "core/sample/handover.hpp"

namespace {

thread_local std::string failure;

template <class Body>
bool attempt(Body body) {
  try {
    body();
    return true;
  } catch (const std::exception& error) {
    failure = error.what();
    return false;
  }
}

}  // namespace

void* tmbpy_open(const char* path) {
  void* density = nullptr;
  attempt([&] { density = tmbpy::read_handover(path).release(); });
  return density;
}

int tmbpy_log_density(void* density, const double* point, double* value, double* gradient) {
  return attempt([&] {
    auto& objective = *static_cast<tmbpy::Objective*>(density);
    auto slopes = tmbpy::Vector::Map(gradient, objective.size());
    *value = -objective.value_and_gradient(tmbpy::Vector::Map(point, objective.size()), slopes);
    slopes = -slopes;
  });
}

const char* tmbpy_failure() { return failure.c_str(); }
