# One program, p7_tests, holds a cmocka suite for each tests/**/test_NAME.c. The end-to-end tests
# are pytest's.
pkg_check_modules(CMOCKA IMPORTED_TARGET cmocka)
if(NOT CMOCKA_FOUND)
  message(STATUS "cmocka was not found: the tests are not built")
  return()
endif()
set(P7_TEST_RANKS 1 3 CACHE STRING "The rank counts on which CTest runs each suite")

file(GLOB_RECURSE suites CONFIGURE_DEPENDS test_*.c)
p7_collect_sources(support tests/support)
p7_collect_sources(fuzz_targets tests/fuzz/targets)
add_executable(p7_tests ${suites} ${support} ${fuzz_targets})
target_link_libraries(p7_tests PRIVATE p7_program PkgConfig::CMOCKA)
set_target_properties(p7_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

set_source_files_properties(fuzz/test_fuzz_seeds.c PROPERTIES
                            COMPILE_DEFINITIONS P7_FUZZ_SEEDS="${CMAKE_CURRENT_SOURCE_DIR}/fuzz/seeds")

# For fuzz/run.sh, which builds it with Clang. It has instrumented copies of the parsers alone,
# since instrumented kernels take very long to compile.
file(GLOB_RECURSE parsers CONFIGURE_DEPENDS ../io/*.c ../solver/amgx/*.c ../solver/base/*.c
     ../app/option*.c)
add_executable(p7_fuzzer EXCLUDE_FROM_ALL fuzz/fuzzer.c ${fuzz_targets} ${parsers}
               ../app/arguments.c ../app/values.c ../app/medium_file.c ../app/vector_source.c
               support/sanitized_mpi.c)
set(instruments -fsanitize=fuzzer,address,undefined,float-cast-overflow -fno-sanitize-recover=all)
target_compile_options(p7_fuzzer PRIVATE -g ${instruments} -DP7_SANITIZED)
target_link_libraries(p7_fuzzer PRIVATE p7_program ${instruments})

# Stand-ins that tests load into a process. They lie beside the programs.
foreach(name mock_nvml faulty_rank)
  add_library(p7_${name} MODULE app/${name}.c)
  target_link_libraries(p7_${name} PRIVATE MPI::MPI_C ${CMAKE_DL_LIBS})
  target_compile_definitions(p7_${name} PRIVATE _GNU_SOURCE)
  set_target_properties(p7_${name} PROPERTIES PREFIX "" C_VISIBILITY_PRESET default
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  add_dependencies(p7_tests p7_${name})
endforeach()

function(p7_add_test name target)
  foreach(ranks IN LISTS P7_TEST_RANKS)
    add_test(NAME ${name}_np${ranks}
             COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/support/crowded.sh ${MPIEXEC_EXECUTABLE}
                     ${MPIEXEC_NUMPROC_FLAG} ${ranks} $<TARGET_FILE:${target}> ${ARGN})
    set_tests_properties(${name}_np${ranks} PROPERTIES LABELS unit TIMEOUT 600)
  endforeach()
endfunction()

foreach(source IN LISTS suites)
  string(REGEX REPLACE ".*/test_(.*)\\.c" "\\1" suite ${source})
  p7_add_test(${suite} p7_tests ${suite})
endforeach()

# Programs of their own, which link nothing of the solver but the shared library.
foreach(name extended released)
  add_executable(p7_${name}_test solver/api/${name}.c)
  target_link_libraries(p7_${name}_test PRIVATE p7_shared p7_flags PkgConfig::CMOCKA m)
  if(P7_SANITIZE)
    target_sources(p7_${name}_test PRIVATE support/sanitized_mpi.c)
  endif()
  set_target_properties(p7_${name}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
                        INSTALL_RPATH $ORIGIN)
  p7_add_test(${name} p7_${name}_test)
endforeach()

include(solver/adapters/amgx/Clients.cmake)

# A PETSc program that knows nothing of the solver, for tests/solver/adapters/test_petsc.py.
if(TARGET poisson7_petsc)
  add_executable(p7_petsc_client solver/adapters/petsc_client.c solver/adapters/petsc_problems.c)
  target_link_libraries(p7_petsc_client PRIVATE p7_petsc_flags)
  set_target_properties(p7_petsc_client PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endif()

# `cmake --install build --component gpu-tests --prefix DIR` packs what tests/gpu.sh needs.
set(pack COMPONENT gpu-tests EXCLUDE_FROM_ALL)
install(TARGETS poisson7 p7_tests p7_extended_test p7_shared p7_amgx_test p7_amgx_timing amgxsh
        p7_mock_nvml p7_faulty_rank
        RUNTIME DESTINATION bin ${pack} LIBRARY DESTINATION bin ${pack})
install(DIRECTORY ../tests ../inputs ../jobs ../docs DESTINATION . USE_SOURCE_PERMISSIONS
        ${pack} PATTERN __pycache__ EXCLUDE)
install(FILES ../pyproject.toml DESTINATION . ${pack})
