package ferrocast

// #include <ferrocast.h>
import "C"

// Holidays lists the public holidays of a region such as "US" or "DE-BY", in the columns "date" and "holiday".
// Both years 0 mean every year that is covered.
func Holidays(region string, firstYear, lastYear int) (*Table, error) {
	var args arguments
	name := args.text(region)
	return receive(&args, ownTable, func(out **C.ferrocast_table) failure {
		return C.ferrocast_holidays(name, C.int64_t(firstYear), C.int64_t(lastYear), out)
	})
}

// HolidayRegions lists every region whose holidays are known: "region", "country", "first_year" and "last_year".
func HolidayRegions() (*Table, error) {
	var args arguments
	return receive(&args, ownTable, func(out **C.ferrocast_table) failure { return C.ferrocast_holiday_regions(out) })
}
