cmake_minimum_required(VERSION 3.18)
project(gridstride VERSION 0.1.0 LANGUAGES C)

option(GRIDSTRIDE_WERROR "Treat warnings as errors" OFF)
option(GRIDSTRIDE_TESTS "Build the C tests, which need cmocka" OFF)
option(GRIDSTRIDE_FUZZ "Build the fuzzers, which need clang" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON) # so that the build folder can be moved

include(GNUInstallDirs)
find_package(OpenMP REQUIRED COMPONENTS C)
find_package(Threads REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

# Zero means default throughout, so initialisers leave fields out on purpose.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -Wstrict-prototypes
                    $<$<BOOL:${GRIDSTRIDE_WERROR}>:-Werror>)
add_compile_definitions(_GNU_SOURCE)

# Results must not depend on whether the machine has fused multiply-add.
add_library(gridstride_internal INTERFACE)
target_include_directories(gridstride_internal INTERFACE include src kernels ${XXHASH_INCLUDE_DIR})
target_compile_options(gridstride_internal INTERFACE -ffp-contract=off)

file(GLOB embedded CONFIGURE_DEPENDS kernels/*/*)
foreach(name leaf map_leaf fold_leaf)
  list(APPEND embedded ${PROJECT_SOURCE_DIR}/src/cpu/leaves/${name}.h)
endforeach()
add_custom_command(
  OUTPUT embedded.c
  COMMAND ${CMAKE_COMMAND} -DOUTPUT=embedded.c "-DFILES=${embedded}"
          -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
  DEPENDS ${embedded} cmake/embed.cmake
  VERBATIM)

file(GLOB sources CONFIGURE_DEPENDS src/*/*.c)
list(FILTER sources EXCLUDE REGEX "/src/cli/[^/]*$")
add_library(gridstride SHARED ${sources} ${PROJECT_BINARY_DIR}/embedded.c)
target_include_directories(gridstride PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(gridstride PRIVATE gridstride_internal OpenMP::OpenMP_C Threads::Threads
                                         ${CMAKE_DL_LIBS} m)
set_target_properties(gridstride PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)

# The typed loops are built once for each instruction set, and one set is picked at run time.
set(isas base)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  list(APPEND isas v3 v4)
endif()
foreach(isa IN LISTS isas)
  add_library(leaves_${isa} OBJECT src/cpu/leaves/folds.c src/cpu/leaves/elements.c)
  target_link_libraries(leaves_${isa} PRIVATE gridstride_internal)
  target_compile_definitions(leaves_${isa} PRIVATE GS_ISA=${isa})
  target_compile_options(leaves_${isa} PRIVATE -fno-math-errno -fno-trapping-math)
  if(NOT isa STREQUAL base)
    target_compile_options(leaves_${isa} PRIVATE -march=x86-64-${isa})
  endif()
  target_sources(gridstride PRIVATE $<TARGET_OBJECTS:leaves_${isa}>)
endforeach()

file(GLOB cli_sources CONFIGURE_DEPENDS src/cli/*.c)
add_executable(gridstride_cli ${cli_sources})
target_link_libraries(gridstride_cli PRIVATE gridstride gridstride_internal m)
file(RELATIVE_PATH to_library ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(gridstride_cli PROPERTIES OUTPUT_NAME gridstride
                                                INSTALL_RPATH "$ORIGIN/${to_library}")

install(TARGETS gridstride gridstride_cli)
install(DIRECTORY include/ TYPE INCLUDE)

file(GLOB examples CONFIGURE_DEPENDS examples/*.c)
foreach(path IN LISTS examples)
  get_filename_component(name ${path} NAME_WE)
  add_executable(example_${name} ${path})
  target_link_libraries(example_${name} PRIVATE gridstride m)
  set_target_properties(example_${name} PROPERTIES OUTPUT_NAME ${name}
                                                   RUNTIME_OUTPUT_DIRECTORY examples)
endforeach()

if(GRIDSTRIDE_TESTS OR GRIDSTRIDE_FUZZ)
  add_subdirectory(tests)
endif()
