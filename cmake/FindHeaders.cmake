# find_headers(<target> ...) defines an interface target for a header-only library, and <target>_DIR.
# A system copy wins if its version suits; otherwise the copy comes from the build requirements in pyproject.toml.

execute_process(
  COMMAND "${Python_EXECUTABLE}" -c "import sys; print(*filter(None, sys.path), sep=';', end='')"
  OUTPUT_VARIABLE python_paths COMMAND_ERROR_IS_FATAL ANY)

function(version_suits result directory)
  file(STRINGS "${directory}/${arg_VERSION_HEADER}" lines REGEX "${arg_VERSION_PATTERN}")
  set(parts "")
  foreach(line IN LISTS lines)
    string(REGEX MATCH "${arg_VERSION_PATTERN}" ignored "${line}")
    list(APPEND parts "${CMAKE_MATCH_1}")
  endforeach()
  list(JOIN parts "." version)
  if(NOT version VERSION_GREATER_EQUAL arg_MINIMUM OR NOT version VERSION_LESS arg_BELOW)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()

function(find_headers target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "VERSION_HEADER;VERSION_PATTERN;MINIMUM;BELOW;SYSTEM_SUFFIX;PYPI_SUFFIX" "")
  # Nothing is cached, since pip's build environment is gone by the next build.
  find_path(directory "${arg_VERSION_HEADER}" PATH_SUFFIXES ${arg_SYSTEM_SUFFIX} VALIDATOR version_suits NO_CACHE)
  find_path(directory "${arg_VERSION_HEADER}" PATHS ${python_paths} PATH_SUFFIXES ${arg_PYPI_SUFFIX}
            VALIDATOR version_suits NO_DEFAULT_PATH NO_CACHE REQUIRED)
  message(STATUS "${target}: ${directory}")
  add_library(${target} INTERFACE)
  target_include_directories(${target} SYSTEM INTERFACE "${directory}")
  set(${target}_DIR "${directory}" PARENT_SCOPE)
endfunction()
