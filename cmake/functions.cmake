# Stops, naming the package to install, unless a search has set the variable.
function(gridstride_require variable what debian fedora)
  if(NOT ${variable})
    message(FATAL_ERROR "Gridstride needs ${what}, which was not found. Install ${debian} on Debian "
                        "or Ubuntu, or ${fedora} on Fedora, or set ${variable}.")
  endif()
endfunction()

# Keeps a folder of the build the same as one of the source, which need not exist.
function(gridstride_mirror from to)
  set(from ${CMAKE_CURRENT_SOURCE_DIR}/${from})
  set(to ${CMAKE_CURRENT_BINARY_DIR}/${to})
  file(GLOB_RECURSE wanted CONFIGURE_DEPENDS RELATIVE ${from} ${from}/*)
  list(FILTER wanted EXCLUDE REGEX "__pycache__/|\\.ruff_cache/")
  file(GLOB_RECURSE stale RELATIVE ${to} ${to}/*)
  list(FILTER stale EXCLUDE REGEX "__pycache__/|\\.so$")
  foreach(path IN LISTS wanted)
    configure_file(${from}/${path} ${to}/${path} COPYONLY)
    list(REMOVE_ITEM stale ${path})
  endforeach()
  foreach(path IN LISTS stale)
    file(REMOVE ${to}/${path})
  endforeach()
endfunction()

# The stand-ins share the library's simulator and driver core, so it must export their functions.
# This appends to a variable the #defines that move them inside the library's own prefix: each
# exported function in `header` whose name starts with `from` gets a symbol that starts with `to`.
function(gridstride_rename_exports variable header from to)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
  file(READ ${header} text)
  string(REGEX MATCHALL "GS_API [^(;]*${from}[a-z0-9_]+\\(" declarations "${text}")
  list(TRANSFORM declarations REPLACE ".*[ *]${from}([a-z0-9_]+)\\(" "#define ${from}\\1 ${to}\\1\n")
  string(JOIN "" definitions "${${variable}}" ${declarations})
  set(${variable} "${definitions}" PARENT_SCOPE)
endfunction()

# Adds a stand-in for one of NVIDIA's libraries. Its sources are those in `folder`, and any that are
# given after `script`. That is the file in the folder that says which symbols are exported.
function(gridstride_add_stand_in target folder script)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.c)
  add_library(${target} SHARED ${sources} ${ARGN})
  target_link_libraries(${target} PRIVATE gridstride_helpers)
  set(script ${PROJECT_SOURCE_DIR}/${folder}/${script})
  target_link_options(${target} PRIVATE "LINKER:--version-script=${script}")
  set_target_properties(${target} PROPERTIES NO_SONAME ON LINK_DEPENDS ${script})

  # A report names a call that failed by its frame, which a tail call would remove.
  set_property(SOURCE ${sources} PROPERTY COMPILE_OPTIONS -fno-optimize-sibling-calls)

  # See src/standin/per_thread.h.
  list(FILTER sources INCLUDE REGEX "/ordered_[^/]*$")
  if(sources)
    add_library(${target}-per-thread OBJECT EXCLUDE_FROM_ALL ${sources})
    target_link_libraries(${target}-per-thread PRIVATE gridstride_simulator)
    target_compile_definitions(${target}-per-thread PRIVATE STANDIN_PER_THREAD)
    target_sources(${target} PRIVATE $<TARGET_OBJECTS:${target}-per-thread>)
  endif()
endfunction()

# Sets the variable to the instruction set that the library would pick on this machine.
function(gridstride_find_native_isa variable)
  execute_process(COMMAND ${CMAKE_C_COMPILER} -march=native -dM -E -x c /dev/null
                  OUTPUT_VARIABLE macros ERROR_QUIET)
  if(macros MATCHES "__AVX512VL__")
    set(${variable} v4 PARENT_SCOPE)
  elseif(macros MATCHES "__AVX2__")
    set(${variable} v3 PARENT_SCOPE)
  else()
    set(${variable} base PARENT_SCOPE)
  endif()
endfunction()
