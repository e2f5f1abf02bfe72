ballast_sources(sources)
list(REMOVE_ITEM sources main.cpp)
add_library(ballast_cmd STATIC ${sources})
target_compile_options(ballast_cmd PRIVATE ${BALLAST_WARNINGS})
target_link_libraries(ballast_cmd PUBLIC ballast_live ballast_sim Boost::program_options)
set_property(SOURCE command.cpp PROPERTY COMPILE_DEFINITIONS BALLAST_VERSION="${PROJECT_VERSION}")

# The binary carries its assets: including ASSET.inc gives the file as a string literal.
file(GLOB assets CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
     completion/ballast.* report/*.css report/*.html simulate/report/*.html ui/page/*)
foreach(asset IN LISTS assets)
  file(READ ${asset} text)
  file(CONFIGURE OUTPUT ${asset}.inc CONTENT "R\"asset(@text@)asset\"\n" @ONLY)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${asset})
endforeach()
set_property(SOURCE completion/completion.cpp report/page.cpp simulate/report/report.cpp ui/ui.cpp
             PROPERTY INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR})

add_executable(ballast main.cpp)
target_compile_options(ballast PRIVATE ${BALLAST_WARNINGS})
target_link_libraries(ballast PRIVATE ballast_cmd)
# The tarball keeps its libraries there.
set_target_properties(ballast PROPERTIES INSTALL_RPATH "$ORIGIN/../lib/ballast")
