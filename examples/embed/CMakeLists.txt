cmake_minimum_required(VERSION 3.16)
project(squares CXX)

find_package(Tuff 0.1 REQUIRED)
add_executable(squares squares.cpp)
# Tuff::Tuff is the shared library.
target_link_libraries(squares Tuff::Static)
