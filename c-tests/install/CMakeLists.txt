cmake_minimum_required(VERSION 3.16)
project(user CXX)

find_package(spry 0.1 REQUIRED)

add_executable(shared_user user.cpp)
target_link_libraries(shared_user PRIVATE spry::spry)

add_executable(static_user user.cpp)
target_link_libraries(static_user PRIVATE spry::static)
