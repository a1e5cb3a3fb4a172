# Builds the host without MPI.
cmake_minimum_required(VERSION 3.12)
project(HyPar LANGUAGES C CXX)
add_compile_definitions(serial)
include_directories(include)
add_subdirectory(src)
