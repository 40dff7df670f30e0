# Tuff::Tuff (libtuff.so) and Tuff::Static (libtuff.a), either of which stands in for OpenCL::OpenCL.
# The OpenCL headers are Khronos's own, and are not part of Tuff.
if(NOT TARGET Tuff::Tuff)
    get_filename_component(_tuff_lib "${CMAKE_CURRENT_LIST_DIR}/../.." ABSOLUTE)
    add_library(Tuff::Tuff SHARED IMPORTED)
    set_target_properties(Tuff::Tuff PROPERTIES IMPORTED_LOCATION "${_tuff_lib}/libtuff.so" IMPORTED_SONAME libtuff.so)
    add_library(Tuff::Static STATIC IMPORTED)
    set_target_properties(Tuff::Static PROPERTIES
        IMPORTED_LOCATION "${_tuff_lib}/libtuff.a"
        INTERFACE_LINK_LIBRARIES "${CMAKE_DL_LIBS};m;-pthread")
    get_filename_component(_tuff_include "${_tuff_lib}/../include" ABSOLUTE)
    set_target_properties(Tuff::Tuff Tuff::Static PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${_tuff_include}")
    unset(_tuff_include)
    unset(_tuff_lib)
endif()
