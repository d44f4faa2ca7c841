find_package(ZeroMQ REQUIRED)
target_link_libraries(selftest PRIVATE $<IF:$<TARGET_EXISTS:libzmq>,libzmq,libzmq-static>)
selftest_sources(stack zeromq.cpp)
