add_subdirectory(fleet)
add_subdirectory(micro)
add_subdirectory(spot)
