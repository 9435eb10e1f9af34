// Package oldlibrary makes libferrocast look older than its header, for the test beside it: a program's own
// definition of a symbol comes before a shared library's.
package oldlibrary

// #include <stdint.h>
// uint32_t ferrocast_abi_version(void) { return 0; }
import "C"
