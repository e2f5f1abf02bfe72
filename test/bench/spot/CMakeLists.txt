add_executable(spot-bench main.cpp setting.cpp spot_hedge.cpp)
target_compile_options(spot-bench PRIVATE ${BALLAST_WARNINGS})
target_link_libraries(spot-bench PRIVATE ballast_sim Boost::program_options fmt::fmt)
