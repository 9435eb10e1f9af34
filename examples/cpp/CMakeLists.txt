cmake_minimum_required(VERSION 3.16)
project(forecast CXX)

find_package(ferrocast 0.1 REQUIRED)

add_executable(forecast forecast.cpp)
target_link_libraries(forecast PRIVATE ferrocast::ferrocast)
