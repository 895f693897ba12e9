# Clients of AMGX's C interface. They know its headers alone.
set(here ${CMAKE_CURRENT_LIST_DIR})
set(amgx_headers ${PROJECT_SOURCE_DIR}/solver/adapters/amgx/include)
function(p7_add_amgx_client name)
  list(TRANSFORM ARGN PREPEND ${here}/)
  add_executable(${name} ${ARGN} ${here}/gpu.c)
  target_include_directories(${name} PRIVATE ${amgx_headers})
  target_link_libraries(${name} PRIVATE p7_flags MPI::MPI_C ${CMAKE_DL_LIBS} m)
  if(P7_SANITIZE)
    target_sources(${name} PRIVATE support/sanitized_mpi.c)
  endif()
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
                        INSTALL_RPATH $ORIGIN)
endfunction()

p7_add_amgx_client(p7_amgx_test client.c system.c file_routes.c main.c process.c solves.c files.c
                   refusals.c full_card.c)
target_link_libraries(p7_amgx_test PRIVATE amgxsh PkgConfig::CMOCKA)
p7_add_test(amgx_library p7_amgx_test)

# Built from the library's objects, so that the linker can pass their allocations to ledger.c.
p7_add_amgx_client(p7_amgx_starved client.c system.c file_routes.c ledger.c starvation.c)
target_link_libraries(p7_amgx_starved PRIVATE p7_amgx_objects PkgConfig::CMOCKA)
foreach(function malloc calloc realloc posix_memalign strdup asprintf free)
  target_link_options(p7_amgx_starved PRIVATE LINKER:--wrap=${function})
endforeach()
p7_add_test(amgx_starvation p7_amgx_starved)

p7_add_amgx_client(p7_amgx_timing timing.c)
target_link_libraries(p7_amgx_timing PRIVATE amgxsh)

# test_amgx_library.py builds the example as users do. This puts it under the project's warnings.
add_library(p7_amgx_example OBJECT ${PROJECT_SOURCE_DIR}/solver/examples/amgx_laplace.c)
target_include_directories(p7_amgx_example PRIVATE ${amgx_headers})
target_link_libraries(p7_amgx_example PRIVATE p7_flags)
