# Clients of AMGX's C interface. They know its headers alone.
set(here ${CMAKE_CURRENT_LIST_DIR})
function(p7_add_amgx_client name)
  list(TRANSFORM ARGN PREPEND ${here}/)
  add_executable(${name} ${ARGN} ${here}/gpu.c)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/solver/adapters/amgx/include)
  target_link_libraries(${name} PRIVATE p7_flags MPI::MPI_C ${CMAKE_DL_LIBS} m)
  if(P7_SANITIZE)
    target_sources(${name} PRIVATE support/sanitized_mpi.c)
  endif()
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
                        INSTALL_RPATH $ORIGIN)
endfunction()

p7_add_amgx_client(p7_amgx_test main.c client.c system.c solves.c)
target_link_libraries(p7_amgx_test PRIVATE amgxsh PkgConfig::CMOCKA)
p7_add_test(amgx_library p7_amgx_test)
