# Compiles four type support libraries of mavevo_msgs each as one translation unit, in the test stacks.
# The other generated sources conflict when they are combined.
function(enable_unity_builds)
  foreach(kind c cpp fastrtps_c fastrtps_cpp)
    set_target_properties(mavevo_msgs__rosidl_typesupport_${kind} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  endforeach()
endfunction()
cmake_language(DEFER CALL enable_unity_builds)
