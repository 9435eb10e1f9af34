package ferrocast

// #include <ferrocast.h>
import "C"

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"time"
)

const daySeconds = 24 * 60 * 60

// ticks are times as the C ABI has them: counts of a unit since 1970.
type ticks struct {
	counts []int64
	unit   C.int32_t
	zone   string
}

// TimeColumn makes a column of instants. The zero time is missing.
//
// The times must share a location. Days, weeks and seasons follow its clocks, and forecasts come back in it.
// A [time.FixedZone] is an offset, whatever its name. [time.Local] works where TZ or the link /etc/localtime names it.
func TimeColumn(name string, times []time.Time) Column {
	var zone string
	var last *time.Location
	for row, moment := range times {
		if moment.IsZero() || moment.Location() == last {
			continue
		}
		last = moment.Location()
		next, err := zoneName(last)
		if err == nil && zone != "" && next != zone {
			err = fmt.Errorf("it is in %s, but earlier rows are in %s; give all one location with Time.In", next, zone)
		}
		if err != nil {
			return Column{err: newError(ErrData, "column `%s`, row %d: %v", name, row+1, err)}
		}
		zone = next
	}
	return tickColumn(name, times, zone)
}

// WallClockColumn makes a column of what the clock read at each time, with no zone. The zero time is missing.
// Such times come back in [time.UTC].
func WallClockColumn(name string, times []time.Time) Column {
	readings := make([]time.Time, len(times))
	for row, moment := range times {
		if !moment.IsZero() {
			_, offset := moment.Zone()
			readings[row] = moment.Add(time.Duration(offset) * time.Second)
		}
	}
	return tickColumn(name, readings, "")
}

// DateColumn makes a column of the date that each time has in its own location. The zero time is missing.
// Dates come back as midnight in [time.UTC].
func DateColumn(name string, times []time.Time) Column {
	days := make([]int64, len(times))
	for row, moment := range times {
		days[row] = MissingInt
		if !moment.IsZero() {
			year, month, day := moment.Date()
			days[row] = time.Date(year, month, day, 0, 0, 0, 0, time.UTC).Unix() / daySeconds
		}
	}
	return Column{name: name, values: ticks{days, C.FERROCAST_UNIT_DAYS, ""}}
}

// tickColumn counts nanoseconds only if it must, because they reach only from 1678 to 2262.
func tickColumn(name string, times []time.Time, zone string) Column {
	column, count := ticks{make([]int64, len(times)), C.FERROCAST_UNIT_MICROSECONDS, zone}, time.Time.UnixMicro
	for _, moment := range times {
		if moment.Nanosecond()%1000 != 0 {
			column.unit, count = C.FERROCAST_UNIT_NANOSECONDS, time.Time.UnixNano
			break
		}
	}
	for row, moment := range times {
		if moment.IsZero() {
			column.counts[row] = MissingInt
			continue
		}
		if column.counts[row] = count(moment); !instant(column.counts[row], column.unit).Equal(moment) {
			return Column{err: newError(ErrLimit, "column `%s`, row %d: %v is too far from 1970 for the column's precision",
				name, row+1, moment)}
		}
	}
	return Column{name: name, values: column}
}

func instant(count int64, unit C.int32_t) time.Time {
	switch unit {
	case C.FERROCAST_UNIT_DAYS:
		return time.Unix(count*daySeconds, 0)
	case C.FERROCAST_UNIT_SECONDS:
		return time.Unix(count, 0)
	case C.FERROCAST_UNIT_MILLISECONDS:
		return time.UnixMilli(count)
	case C.FERROCAST_UNIT_MICROSECONDS:
		return time.UnixMicro(count)
	default:
		return time.Unix(0, count)
	}
}

func timesOf(column *C.ferrocast_column) ([]time.Time, error) {
	location, err := locationOf(C.GoString(column.zone))
	if err != nil {
		return nil, newError(ErrData, "column `%s`: %v; import time/tzdata", C.GoString(column.name), err)
	}
	times := make([]time.Time, column.rows)
	for row, count := range valuesOf[int64](column) {
		if count != MissingInt {
			times[row] = instant(count, column.unit).In(location)
		}
	}
	return times, nil
}

// zoneName gives a location's IANA name, or its offset if that never changes: the name of a fixed zone is only a label.
func zoneName(location *time.Location) (string, error) {
	moment := time.Unix(0, 0).In(location)
	if start, end := moment.ZoneBounds(); start.IsZero() && end.IsZero() {
		switch _, offset := moment.Zone(); {
		case offset == 0:
			return "UTC", nil
		case offset%60 == 0:
			return moment.Format("-07:00"), nil
		default:
			return "", fmt.Errorf("its offset of %s is not whole minutes", moment.Format("-07:00:00"))
		}
	}
	// Unless TZ names the local zone, the time package knows it only by the file that it read.
	file := location.String()
	if file == "Local" {
		file = "/etc/localtime"
	} else if !filepath.IsAbs(file) {
		return file, nil
	}
	if target, err := filepath.EvalSymlinks(file); err == nil {
		if _, name, found := strings.Cut(target, "/zoneinfo/"); found && keepsTimeWith(location, name) {
			return name, nil
		}
	}
	return "", errors.New("time.Local has no known name; move the times to a time.LoadLocation with Time.In")
}

// keepsTimeWith checks a file's name against its contents: a container may mount another zone over the link's target.
func keepsTimeWith(location *time.Location, name string) bool {
	named, err := locationOf(name)
	if err != nil {
		return false
	}
	for _, month := range []time.Month{time.January, time.July} {
		moment := time.Date(2020, month, 1, 0, 0, 0, 0, location)
		if !moment.Equal(time.Date(2020, month, 1, 0, 0, 0, 0, named)) {
			return false
		}
	}
	return true
}

// locations caches zones by name, since time.LoadLocation reads a file each time.
var locations sync.Map

func locationOf(zone string) (*time.Location, error) {
	if known, ok := locations.Load(zone); ok {
		return known.(*time.Location), nil
	}
	location, err := time.LoadLocation(zone)
	for _, layout := range []string{"-07:00", "-0700", "-07"} {
		if moment, unparsed := time.Parse(layout, zone); unparsed == nil {
			_, offset := moment.Zone()
			location, err = time.FixedZone(zone, offset), nil
		}
	}
	if err == nil {
		locations.Store(zone, location)
	}
	return location, err
}
