# What every target of the project is compiled with. The floating-point flags are part of the contract: they come last,
# so they hold even when a parent project asks for -ffast-math.

add_library(vexact_flags INTERFACE)
set(vexact_float_flags -fno-fast-math -ffp-contract=off -fno-math-errno -fno-trapping-math)
list(JOIN vexact_float_flags "," vexact_host_float_flags)
target_compile_options(vexact_flags INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;${vexact_float_flags}>"
  # GCC 12.2 may address a loop's arrays from a base of zero, take that for a null pointer, conclude that the function
  # never stores, and drop its calls. Sums then lose whole blocks.
  "$<$<COMPILE_LANG_AND_ID:CXX,GNU>:-fno-delete-null-pointer-checks>"
  # Loops that are to vectorise join conditions with & and |.
  "$<$<COMPILE_LANG_AND_ID:CXX,Clang>:-Wno-bitwise-instead-of-logical>"
  "$<$<COMPILE_LANGUAGE:CUDA>:--fmad=false;--ftz=false;--prec-div=true;--prec-sqrt=true;--expt-relaxed-constexpr>"
  "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall,-Wextra,${vexact_host_float_flags}>")
set(CMAKE_COMPILE_WARNING_AS_ERROR ${VEXACT_WARNINGS_AS_ERRORS})

# Parsing these takes a third of the time of an ordinary file. More headers may follow the target's name. A file
# with an -O of its own must skip them, or GCC 12 may crash.
function(vexact_precompile target)
  set(headers algorithm array atomic bit cmath cstring functional memory memory_resource numeric optional span stdexcept
              string vector ${ARGN})
  list(TRANSFORM headers REPLACE ".+" "$<$<COMPILE_LANGUAGE:CXX>:<\\0$<ANGLE-R>>")
  target_precompile_headers(${target} PRIVATE ${headers})
endfunction()
