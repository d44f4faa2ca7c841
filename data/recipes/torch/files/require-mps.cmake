# Upstream turns USE_MPS off in silence where xcrun does not answer.
function(require_mps)
  if(NOT USE_MPS)
    message(FATAL_ERROR "--with mps needs a Mac with Apple's command line tools and macOS 12.3 or later")
  endif()
endfunction()
cmake_language(DEFER CALL require_mps)
