# One program, p7_tests, holds a cmocka suite for each tests/**/test_NAME.c. The end-to-end tests
# are pytest's.
pkg_check_modules(CMOCKA IMPORTED_TARGET cmocka)
if(NOT CMOCKA_FOUND)
  message(STATUS "cmocka was not found: the tests are not built")
  return()
endif()

file(GLOB_RECURSE suites CONFIGURE_DEPENDS test_*.c)
p7_collect_sources(support tests/support)
add_executable(p7_tests ${suites} ${support})
target_link_libraries(p7_tests PRIVATE p7_program PkgConfig::CMOCKA)
set_target_properties(p7_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

set(launch_environment OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
    OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
    OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_pml=ob1)
foreach(source IN LISTS suites)
  string(REGEX REPLACE ".*/test_(.*)\\.c" "\\1" suite ${source})
  foreach(ranks 1 3)
    add_test(NAME ${suite}_np${ranks}
             COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} $<TARGET_FILE:p7_tests> ${suite})
    set_tests_properties(${suite}_np${ranks} PROPERTIES LABELS unit TIMEOUT 600
                         ENVIRONMENT "${launch_environment}")
  endforeach()
endforeach()
