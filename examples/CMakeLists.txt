add_executable(verla-demo demo.cpp)
target_link_libraries(verla-demo PRIVATE verla::verla)

if(TARGET verla_sycl)
  add_executable(verla-onemath-qr onemath_qr.cpp)
  verla_build_with_sycl(verla-onemath-qr)
  target_link_libraries(verla-onemath-qr PRIVATE verla::verla)
endif()
