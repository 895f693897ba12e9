# libamgxsh: AMGX's C interface. It holds the solver, so its folder can stand alone.
p7_collect_sources(amgx_sources solver/adapters/amgx)
add_library(p7_amgx_objects OBJECT ${amgx_sources})
target_link_libraries(p7_amgx_objects PUBLIC p7_program)
target_compile_definitions(p7_amgx_objects PRIVATE P7_RELEASE="${PROJECT_VERSION}")

add_library(amgxsh SHARED)
target_link_libraries(amgxsh PRIVATE p7_amgx_objects)
set(amgx_exports ${PROJECT_BINARY_DIR}/generated/amgx_exports.map)
file(CONFIGURE OUTPUT ${amgx_exports} CONTENT "{ global: AMGX_*; local: *; };\n")
# It stays loaded: it may have started MPI and OpenMP's threads.
target_link_options(amgxsh PRIVATE LINKER:--version-script=${amgx_exports},--as-needed,-z,nodelete)

install(TARGETS amgxsh LIBRARY DESTINATION lib/poisson7/amgx/lib)
install(DIRECTORY ${CMAKE_CURRENT_LIST_DIR}/include DESTINATION lib/poisson7/amgx)
