cmake_minimum_required(VERSION 3.19)
project(user CXX)

find_package(spry 0.0.1...<0.1 QUIET)
if(spry_FOUND)
  message(FATAL_ERROR "a range that ends before this release was served")
endif()
find_package(spry 0.1...<99 REQUIRED)
find_package(spry 0.1 REQUIRED)

add_executable(shared_user user.cpp)
target_link_libraries(shared_user PRIVATE spry::spry)

add_executable(static_user user.cpp)
target_link_libraries(static_user PRIVATE spry::static)
