# Writes p7_build.h: the version, commit and compilers that --version and the report name.
set(P7_COMMIT unknown)
find_package(Git QUIET)
if(GIT_FOUND AND EXISTS ${PROJECT_SOURCE_DIR}/.git)
  execute_process(COMMAND ${GIT_EXECUTABLE} rev-parse --git-path logs/HEAD --short=12 HEAD
                  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} RESULT_VARIABLE failed
                  OUTPUT_VARIABLE answer OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  if(NOT failed)
    string(REPLACE "\n" ";" answer "${answer}")
    list(POP_FRONT answer head_log P7_COMMIT)
    cmake_path(ABSOLUTE_PATH head_log BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
    if(EXISTS ${head_log}) # it grows whenever HEAD moves
      set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${head_log})
    endif()
  endif()
endif()

set(P7_CUDA_COMPILER none)
if(CMAKE_CUDA_COMPILER)
  set(P7_CUDA_COMPILER "${CMAKE_CUDA_COMPILER_ID} ${CMAKE_CUDA_COMPILER_VERSION}")
endif()

file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/p7_build.h @ONLY CONTENT [[
#define P7_VERSION "@PROJECT_VERSION@"
#define P7_COMMIT "@P7_COMMIT@"
#define P7_C_COMPILER "@CMAKE_C_COMPILER_ID@ @CMAKE_C_COMPILER_VERSION@"
#define P7_CUDA_COMPILER "@P7_CUDA_COMPILER@"
]])
target_include_directories(p7_flags INTERFACE ${PROJECT_BINARY_DIR}/generated)
