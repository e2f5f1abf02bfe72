cmake_minimum_required(VERSION 3.25)
project(ballast VERSION 0.2.0 LANGUAGES C CXX
        DESCRIPTION "Spreads a Kubernetes service's replicas over several workloads")

option(BUILD_TESTING "Build the tests, the benchmarks and the local control plane's tools" ON)
option(BALLAST_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(BALLAST_FUZZ "Build the libFuzzer targets, which need Clang" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

if(BALLAST_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
endif()

find_package(Boost 1.81 REQUIRED COMPONENTS filesystem json program_options url)
find_package(fmt REQUIRED)
find_package(OpenSSL 3 REQUIRED)
find_package(prometheus-cpp REQUIRED)
find_package(spdlog REQUIRED)
find_package(yaml-cpp REQUIRED)

include_directories(${PROJECT_SOURCE_DIR})

# Designated initialisers leave fields at their defaults on purpose, and g++ 12 sees overlaps in std::string that are
# not there (GCC bug 105329).
set(BALLAST_WARNINGS -Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion -Wno-missing-field-initializers
    $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)

# The sources in and under the calling folder, less those of folders that have a CMakeLists.txt of their own.
function(ballast_sources result)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
  file(GLOB others RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */CMakeLists.txt)
  foreach(other IN LISTS others)
    get_filename_component(folder ${other} DIRECTORY)
    list(FILTER sources EXCLUDE REGEX "^${folder}/")
  endforeach()
  set(${result} ${sources} PARENT_SCOPE)
endfunction()

# Makes the calling folder's sources one library, linked to the remaining arguments.
function(ballast_library name)
  ballast_sources(sources)
  add_library(${name} STATIC ${sources})
  target_compile_options(${name} PRIVATE ${BALLAST_WARNINGS})
  target_link_libraries(${name} ${ARGN})
endfunction()

add_subdirectory(api)
add_subdirectory(policy)
add_subdirectory(controller)
add_subdirectory(cmd)

add_subdirectory(deploy/package)
add_subdirectory(deploy/local EXCLUDE_FROM_ALL)

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(test)
endif()
