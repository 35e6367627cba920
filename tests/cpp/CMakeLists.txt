# Users' machines compile the templates' runtime. Building it here shows its warnings, and lets the sanitisers see it.
file(GLOB runtime_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/cpp/model/runtime/*.cpp)
add_library(runtime OBJECT ${runtime_sources} ${PROJECT_SOURCE_DIR}/cpp/math/scalar.cpp)
target_include_directories(runtime PRIVATE ${PROJECT_SOURCE_DIR}/cpp/model)
target_link_libraries(runtime PUBLIC cppad eigen ${CMAKE_DL_LIBS})
target_compile_options(runtime PUBLIC -O0 -D_GLIBCXX_ASSERTIONS)
set_target_properties(runtime PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

add_library(counts MODULE template/counts.cpp)
target_include_directories(counts SYSTEM PRIVATE ${PROJECT_SOURCE_DIR}/cpp/model)
target_link_libraries(counts PRIVATE runtime)
set_target_properties(runtime counts PROPERTIES CXX_STANDARD 17 VISIBILITY_INLINES_HIDDEN ON)

file(GLOB test_sources CONFIGURE_DEPENDS *.cpp)
add_executable(core_tests ${test_sources})
target_link_libraries(core_tests PRIVATE core cppad)
target_compile_options(core_tests PRIVATE -O1)
target_compile_definitions(core_tests PRIVATE TMBPY_TEST_TEMPLATE="$<TARGET_FILE:counts>")
add_dependencies(core_tests counts)
