// A STAND-IN. clang itself defines __ANDROID_API__.
