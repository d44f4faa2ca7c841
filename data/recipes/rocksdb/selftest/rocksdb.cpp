#include <rocksdb/db.h>

#include <cstdint>
#include <memory>

#include "check.hpp"
#include "scratch.hpp"

namespace selftest {
namespace {

std::unique_ptr<rocksdb::DB> open_rocksdb(const std::string& folder) {
  rocksdb::Options options;
  options.create_if_missing = true;
  options.compression = rocksdb::kSnappyCompression;
  rocksdb::DB* database = nullptr;
  const rocksdb::Status status = rocksdb::DB::Open(options, folder, &database);
  expect(status.ok(), status.ToString());
  return std::unique_ptr<rocksdb::DB>(database);
}

const Check kRocksdb("rocksdb.reopen", [] {
  const Scratch scratch;
  const std::string written(50000, 'x');
  expect(open_rocksdb(scratch.path())->Put({}, "key", written).ok(), "writing failed");
  const auto database = open_rocksdb(scratch.path());
  std::string read;
  expect(database->Get({}, "key", &read).ok() && read == written, "the value did not outlast a close");
  expect(database->Get({}, "other", &read).IsNotFound(), "a key that was never written is there");
  std::uint64_t bytes = 0;
  expect(database->GetIntProperty("rocksdb.total-sst-files-size", &bytes) && bytes > 0 && bytes < written.size() / 2,
         "the table file is not compressed: " + std::to_string(bytes) + " bytes");
});

}  // namespace
}  // namespace selftest
