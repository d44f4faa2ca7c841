// c10 includes this header and uses nothing of it. macOS does not support direct system calls.
