# Each host, against each form of the installed library.
cmake_minimum_required(VERSION 3.13)
project(hosts C CXX Fortran)

find_package(gridgraft 0.1 REQUIRED)
add_compile_options(-Wall -Wextra -Werror)
add_library(fortran_module OBJECT ${gridgraft_FORTRAN_MODULE})

function(add_hosts form library)
  add_executable(c-${form} host.c)
  target_link_libraries(c-${form} ${library} m ${CMAKE_DL_LIBS})
  add_executable(cpp-${form} host.cpp)
  target_link_libraries(cpp-${form} ${library})
  add_executable(fortran-${form} host.f90)
  target_link_libraries(fortran-${form} fortran_module ${library})
endfunction()

add_hosts(shared gridgraft::gridgraft)
add_hosts(static gridgraft::static)
