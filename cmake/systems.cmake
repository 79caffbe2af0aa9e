# What differs between Linux and Windows.
if(WIN32 AND NOT MINGW)
  message(FATAL_ERROR "On Windows, Verla needs MinGW-w64's g++")
endif()

# Drops the files NAME_linux.cpp or NAME_windows.cpp from a list. Those for Windows stay out of unity builds, since
# its headers define many short names.
function(verla_keep_for_system files)
  set(kept ${${files}})
  if(WIN32)
    list(FILTER kept EXCLUDE REGEX "_linux.cpp$")
    list(FILTER ${files} INCLUDE REGEX "_windows.cpp$")
    set_property(SOURCE ${${files}} PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
  else()
    list(FILTER kept EXCLUDE REGEX "_windows.cpp$")
  endif()
  set(${files} ${kept} PARENT_SCOPE)
endfunction()

if(WIN32)
  # g++ spills AVX vectors to a stack that it has not aligned for them, and an object has many sections.
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wa,-muse-unaligned-vector-move;-Wa,-mbig-obj>")
endif()
