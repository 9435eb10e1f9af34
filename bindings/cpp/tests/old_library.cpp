#include "refusal.hpp"

// A program's own definition of a symbol comes before a shared library's.
extern "C" uint32_t ferrocast_abi_version() { return 0; }

TEST(Version, AnOlderLibraryIsRefused) {
    EXPECT_REFUSED(fc::Table::from_bytes("ds,y\n1,2\n"), fc::VersionError, "ABI version 0");
}
