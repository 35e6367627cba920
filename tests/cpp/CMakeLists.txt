file(GLOB test_sources CONFIGURE_DEPENDS *.cpp)
add_executable(core_tests ${test_sources})
target_link_libraries(core_tests PRIVATE core cppad)
target_compile_options(core_tests PRIVATE -O1)

# Users' machines compile the templates' runtime. It is built here only so that its warnings are seen.
file(GLOB runtime_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/cpp/model/runtime/*.cpp)
add_library(runtime_check OBJECT ${runtime_sources})
target_include_directories(runtime_check PRIVATE ${PROJECT_SOURCE_DIR}/cpp/model)
target_link_libraries(runtime_check PRIVATE cppad eigen)
target_compile_options(runtime_check PRIVATE -O0 -D_GLIBCXX_ASSERTIONS)
set_target_properties(runtime_check PROPERTIES CXX_STANDARD 17 UNITY_BUILD ON)
