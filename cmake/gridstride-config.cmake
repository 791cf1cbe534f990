# The targets are gridstride::gridstride, gridstride::static and, if it was built,
# gridstride::command.
include(${CMAKE_CURRENT_LIST_DIR}/gridstride-targets.cmake)
