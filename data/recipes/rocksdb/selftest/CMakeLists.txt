find_package(RocksDB REQUIRED)
target_link_libraries(selftest PRIVATE RocksDB::rocksdb)
selftest_sources(stack rocksdb.cpp)
