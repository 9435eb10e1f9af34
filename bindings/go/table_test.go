package ferrocast_test

import (
	"errors"
	"io/fs"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
	"unsafe"

	fc "ferrocast"
)

func TestColumnsComeBackWithTheirMissingValues(t *testing.T) {
	table := must(fc.NewTable(
		fc.StringColumn("key", []string{"Köln", "", "Köln"}),
		fc.IntColumn("count", []int64{math.MaxInt64, fc.MissingInt, -3}),
		fc.FloatColumn("y", []float64{0.1, math.NaN(), 1e300}),
		fc.DateColumn("day", []time.Time{day(-30000), {}, day(0)}),
	))
	equal(t, must(table.Fields()), []fc.Field{
		{Name: "key", Type: fc.TypeString}, {Name: "count", Type: fc.TypeInt},
		{Name: "y", Type: fc.TypeFloat}, {Name: "day", Type: fc.TypeTime},
	})
	keys, floats, widened := must(table.Strings("key")), must(table.Floats("y")), must(table.Floats("count"))
	equal(t, must(table.Ints("count")), []int64{math.MaxInt64, fc.MissingInt, -3})
	equal(t, must(table.Times("day")), []time.Time{day(-30000), {}, day(0)})
	refused(t, failed(table.Ints("y")), fc.ErrArgument, "`y` holds floats, not integers")
	refused(t, failed(table.Floats("z")), fc.ErrArgument, "key, count, y, day")
	succeeds(t, table.Close())
	equal(t, keys, []string{"Köln", "", "Köln"})
	equal(t, []float64{floats[0], floats[2], widened[2]}, []float64{0.1, 1e300, -3})
	equal(t, math.IsNaN(floats[1]) && math.IsNaN(widened[1]), true)
}

func TestBadColumnsAreRefused(t *testing.T) {
	one := fc.FloatColumn("y", []float64{1})
	if _, err := fc.NewTable(one, fc.IntColumn("n", nil)); err == nil {
		t.Error("columns of unequal length made a table")
	}
	refused(t, failed(fc.NewTable(fc.Column{})), fc.ErrArgument, "zero value")
	refused(t, failed(fc.NewTable(fc.StringColumn("key", []string{"a\x00b"}))), fc.ErrArgument, "NUL")
	mixed := []time.Time{day(0), day(1).In(time.FixedZone("", 3600))}
	refused(t, failed(fc.NewTable(fc.TimeColumn("ds", mixed))), fc.ErrData, "row 2: it is in +01:00")
	refused(t, failed(fc.NewTable(fc.TimeColumn("ds", []time.Time{day(200_000).Add(1)}))), fc.ErrLimit, "row 1")
}

func TestTimesKeepTheirInstantAndZone(t *testing.T) {
	for zone, moment := range map[string]time.Time{
		"UTC":           time.Date(1969, 12, 31, 23, 59, 59, 1, time.UTC),
		"Europe/Berlin": time.Date(2500, 7, 1, 12, 0, 0, 1000, must(time.LoadLocation("Europe/Berlin"))),
		"-03:30":        time.Date(1500, 7, 1, 12, 0, 0, 0, time.FixedZone("", -12600)),
		"+01:00":        time.Date(2024, 7, 1, 12, 0, 0, 0, time.FixedZone("CET", 3600)), // no summer time
	} {
		times := []time.Time{{}, moment}
		table := must(fc.NewTable(fc.TimeColumn("at", times), fc.WallClockColumn("wall", times), fc.DateColumn("day", times)))
		equal(t, must(table.Fields())[0].Zone, zone)
		const clock = "2006-01-02T15:04:05.999999999"
		for name, layout := range map[string]string{"at": time.RFC3339Nano, "wall": clock, "day": time.DateOnly} {
			back := must(table.Times(name))
			equal(t, back[0].IsZero(), true)
			equal(t, back[1].Format(layout), moment.Format(layout))
		}
	}
}

func TestLocalIsKnownByItsName(t *testing.T) {
	const zone = "America/New_York"
	if os.Getenv("TZ") == zone {
		equal(t, must(must(fc.NewTable(fc.TimeColumn("ds", []time.Time{time.Now()}))).Fields())[0].Zone, zone)
		return
	}
	// A process reads its zone once.
	child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), "TZ="+zone)
	if output, err := child.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
}

func TestAForecastFollowsTheClocksOfItsZone(t *testing.T) {
	berlin := must(time.LoadLocation("Europe/Berlin"))
	times, values := make([]time.Time, 26), make([]float64, 26)
	for row := range times {
		times[row], values[row] = time.Date(2024, time.October, 1+row, 9, 0, 0, 0, berlin), float64(row)
	}
	history := must(fc.NewTable(fc.TimeColumn("ds", times), fc.FloatColumn("y", values)))
	next := must(must(must(fc.Fit(background, history)).Predict(history, nil)).Times("ds"))[0]
	equal(t, next.Format(time.RFC3339)+" "+next.Location().String(), "2024-10-27T09:00:00+01:00 Europe/Berlin")
}

func TestFilesAndArrowStreams(t *testing.T) {
	table := must(fc.ParseTable([]byte("ds;y\n01/02/2024;1,5\n02/02/2024;2,5\n"), fc.WithDateFormat("%d/%m/%Y")))
	equal(t, must(table.Describe())["format"], "csv")
	equal(t, len(must(table.Warnings())), 0)
	path := filepath.Join(t.TempDir(), "é.parquet")
	succeeds(t, table.WriteFile(path))
	var stream [5]uintptr // struct ArrowArrayStream
	succeeds(t, table.ExportArrow(unsafe.Pointer(&stream)))
	succeeds(t, table.Close())
	for _, again := range []*fc.Table{must(fc.ReadTable(path)), must(fc.ImportArrow(unsafe.Pointer(&stream)))} {
		equal(t, must(again.Floats("y")), []float64{1.5, 2.5})
		equal(t, must(again.Times("ds")), []time.Time{day(31), day(32)})
	}

	_, err := fc.ReadTable(path + ".csv")
	refused(t, err, fs.ErrNotExist, "é.parquet.csv")
	var detail *fc.Error
	equal(t, errors.As(err, &detail) && detail.Code == fc.ErrNotFound && !errors.Is(err, fc.ErrData), true)
	refused(t, failed(fc.ParseTable(nil)), fc.ErrData, "")
	refused(t, failed(fc.ImportArrow(nil)), fc.ErrArgument, "stream")
}
