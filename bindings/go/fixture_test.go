package ferrocast_test

import (
	"context"
	"errors"
	"math"
	"reflect"
	"strings"
	"testing"
	"time"

	fc "ferrocast"
)

var (
	background = context.Background()
	quick      = fc.Config{"model": {"horizon": 3, "lags": 7, "quantiles": []float64{0.1, 0.9}}, "train": {"steps": 400}}
	endless    = fc.Config{"train": {"steps": 1_000_000_000, "learning_rate": 0.001}}
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func failed[T any](_ T, err error) error {
	return err
}

func succeeds(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func refused(t *testing.T, err, target error, words string) {
	t.Helper()
	if !errors.Is(err, target) || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v, not %v with %q", err, target, words)
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, not %v", got, want)
	}
}

func rows(table *fc.Table) int {
	count, _, err := table.Shape()
	return must(count, err)
}

func day(n int) time.Time {
	return time.Date(2024, time.January, 1+n, 0, 0, 0, 0, time.UTC)
}

// sales is 120 days of two series, each with one missing value.
func sales() *fc.Table {
	var keys []string
	var days []time.Time
	var values []float64
	for row := range 240 {
		keys, days = append(keys, []string{"a", "b"}[row%2]), append(days, day(row/2))
		values = append(values, float64(10+row%2*10+row/2%7)+math.Sin(float64(row*row)))
	}
	values[40], values[41] = math.NaN(), math.NaN()
	return must(fc.NewTable(fc.StringColumn("unique_id", keys), fc.DateColumn("ds", days), fc.FloatColumn("y", values)))
}

func newTrainer(options ...fc.Config) *fc.Trainer {
	return must(fc.NewTrainer(must(fc.NewDataset(sales())), options...))
}

func predicted(model *fc.Model) []float64 {
	return must(must(model.Predict(sales(), nil)).Floats("forecast"))
}

func unbroken() []float64 {
	return predicted(must(fc.Fit(background, sales(), quick)))
}
