cmake_minimum_required(VERSION 3.16)
project(ferrocast-tests CXX)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)
# Otherwise the installed headers count as system headers, whose warnings are hidden.
set(CMAKE_NO_SYSTEM_FROM_IMPORTED ON)

find_package(ferrocast 0.1 REQUIRED)
find_package(GTest CONFIG REQUIRED)
enable_testing()

add_executable(bindings
    config.cpp disk.cpp fleets.cpp group.cpp loader.cpp samples.cpp tables.cpp terms.cpp training.cpp)
target_link_libraries(bindings PRIVATE ferrocast::ferrocast GTest::gtest_main)
add_test(NAME bindings COMMAND bindings)

add_executable(old-library old_library.cpp)
target_link_libraries(old-library PRIVATE ferrocast::ferrocast GTest::gtest_main)
add_test(NAME old-library COMMAND old-library)

set(examples "${CMAKE_CURRENT_SOURCE_DIR}/../../../examples")
add_subdirectory("${examples}/cpp" example)
add_test(NAME example COMMAND forecast "${examples}/data/co2.csv" co2.ferrocast)
set_tests_properties(example PROPERTIES PASS_REGULAR_EXPRESSION "2002-02-23 37[0-9]" FAIL_REGULAR_EXPRESSION "Sanitizer")
