# Its headers are in the sysroot, where the compiler finds them.
