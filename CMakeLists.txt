cmake_minimum_required(VERSION 3.25)
project(tmbpy LANGUAGES CXX)

option(TMBPY_TESTS "Build the C++ tests" OFF)
set(TMBPY_SANITIZE "" CACHE STRING "Sanitisers to build with, as in -fsanitize=address,undefined")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 3 CONFIG REQUIRED)
find_package(Threads REQUIRED)

include(cmake/FindHeaders.cmake)
find_headers(cppad VERSION_HEADER cppad/configure.hpp VERSION_PATTERN "define CPPAD_PACKAGE_STRING \"cppad-([0-9]+)"
             MINIMUM 20250000 BELOW 20250001 PYPI_SUFFIX cmeel.prefix/include)
find_headers(eigen VERSION_HEADER Eigen/src/Core/util/Macros.h VERSION_PATTERN "define EIGEN_[A-Z]+_VERSION ([0-9]+)"
             MINIMUM 3.4 BELOW 3.5 SYSTEM_SUFFIX eigen3 PYPI_SUFFIX cmeel.prefix/include/eigen3)
find_headers(xsimd VERSION_HEADER xsimd/config/xsimd_config.hpp VERSION_PATTERN "define XSIMD_VERSION_[A-Z]+ ([0-9]+)"
             MINIMUM 13 BELOW 15 PYPI_SUFFIX pythran)

add_compile_options(-Wall -Wextra -Wshadow -fno-math-errno)
add_compile_definitions(_REENTRANT EIGEN_MPL2_ONLY)
include_directories(cpp)

set(vector_optimisation -O3)
if(TMBPY_SANITIZE)
  set(vector_optimisation -O1)
  add_compile_options(-fsanitize=${TMBPY_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer -O1 -g1)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=${TMBPY_SANITIZE})
endif()

# The core needs no Python.
file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS cpp/math/*.cpp cpp/core/*.cpp)
list(FILTER core_sources EXCLUDE REGEX "(tile_runner|dense_loops)\\.cpp$")
add_library(core STATIC ${core_sources})
target_link_libraries(core PUBLIC eigen Threads::Threads ${CMAKE_DL_LIBS})

function(add_tile_runner name)
  add_library(tiles_${name} OBJECT cpp/core/run/tile_runner.cpp cpp/core/linalg/dense_loops.cpp)
  target_link_libraries(tiles_${name} PRIVATE xsimd)
  target_compile_definitions(tiles_${name} PRIVATE TMBPY_TILE_RUNNER=run_tiles_${name} TMBPY_DENSE_LOOPS=loops_${name})
  target_compile_options(tiles_${name} PRIVATE ${vector_optimisation} ${ARGN})
  target_sources(core PRIVATE $<TARGET_OBJECTS:tiles_${name}>)
endfunction()

add_tile_runner(baseline)
include(CheckCXXSymbolExists)
check_cxx_symbol_exists(__x86_64__ "" targets_x86)
if(targets_x86)
  add_tile_runner(avx2 -mavx2 -mfma)
  add_tile_runner(avx512 -mavx512f -mavx512dq -mavx512cd -mfma)
  # GCC 12 warns about its own AVX-512 header.
  target_compile_options(tiles_avx512 PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-uninitialized -Wno-maybe-uninitialized>)
  target_compile_definitions(core PRIVATE TMBPY_X86_RUNNERS)
endif()

file(GLOB binding_sources CONFIGURE_DEPENDS cpp/bindings/*.cpp)
pybind11_add_module(_core NO_EXTRAS ${binding_sources})
target_link_libraries(_core PRIVATE core)

# The same core behind a C interface, for CmdStan to load in its own process.
add_library(tmbpy MODULE cpp/stan/density.cpp)
target_link_libraries(tmbpy PRIVATE core)

# Templates are compiled on the user's machine, so the wheel carries their headers and the runtime's source.
install(TARGETS _core tmbpy DESTINATION tmbpy)
install(FILES cpp/stan/bridge.stan cpp/stan/external.hpp cpp/stan/density.h DESTINATION tmbpy/stan)
install(DIRECTORY cpp/abi cpp/math cpp/model/ "${cppad_DIR}/cppad" DESTINATION tmbpy/include)
# Two of Eigen's headers are under the LGPL, and EIGEN_MPL2_ONLY leaves them out.
install(DIRECTORY "${eigen_DIR}/Eigen" "${eigen_DIR}/unsupported" DESTINATION tmbpy/include
        REGEX "/(IterationController|ConstrainedConjGrad)\\.h$" EXCLUDE)
install(DIRECTORY models DESTINATION tmbpy)

if(TMBPY_TESTS)
  add_subdirectory(tests/cpp)
endif()
