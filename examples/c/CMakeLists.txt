cmake_minimum_required(VERSION 3.16)
project(forecast C)

find_package(ferrocast 0.1 REQUIRED)

add_executable(forecast forecast.c)
target_link_libraries(forecast PRIVATE ferrocast::ferrocast)

add_executable(forecast-static forecast.c)
target_link_libraries(forecast-static PRIVATE ferrocast::static)
