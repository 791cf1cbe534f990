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
  list(FILTER wanted EXCLUDE REGEX "__pycache__/")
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

function(gridstride_link_with_script target script)
  target_link_options(${target} PRIVATE "LINKER:--version-script=${PROJECT_SOURCE_DIR}/${script}")
  set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS ${PROJECT_SOURCE_DIR}/${script})
endfunction()
