# `cmake --install` gives a relocatable package for find_package(verla) and pkg-config.
include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/verla)

install(TARGETS verla EXPORT verla LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
if(TARGET verla_lapack)
  install(TARGETS verla_lapack EXPORT verla LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
endif()
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/verla DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR})

# libverla loads a module from its own folder. Nobody links to one, so it is no part of the exported targets.
foreach(module verla_cuda verla_sycl)
  if(TARGET ${module})
    install(TARGETS ${module} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
  endif()
endforeach()

# A user of the library needs no other package, so the exported targets are the whole configuration.
install(EXPORT verla NAMESPACE verla:: FILE verlaConfig.cmake DESTINATION ${package_folder})
write_basic_package_version_file(${PROJECT_BINARY_DIR}/verlaConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/verlaConfigVersion.cmake DESTINATION ${package_folder})

file(RELATIVE_PATH includes_from_libraries ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(${CMAKE_CURRENT_LIST_DIR}/verla.pc.in verla.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/verla.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
