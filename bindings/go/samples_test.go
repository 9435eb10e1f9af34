package ferrocast_test

import (
	"testing"

	fc "ferrocast"
)

const sampleFolder = "../../tests/data/samples/"

func TestSamplesComeFromArraysAndFiles(t *testing.T) {
	pairs := make([]int16, 40)
	for at := range pairs {
		pairs[at] = int16(at)
	}
	source := must(fc.Samples{
		Arrays: []fc.Array{fc.NewArray("pair", pairs, 2)},
		Files:  []fc.SampleFile{{Path: sampleFolder + "samples.h5", Dataset: "x"}, {Path: sampleFolder + "y.npy"}},
	}.Source())
	clear(pairs)
	var batch *fc.Batch
	must(fc.NewLoader(source, nil)).Take(background, []int64{19, 2})(func(given *fc.Batch, err error) bool {
		batch = must(given, err)
		return true
	})
	equal(t, must(fc.Values[int16](batch, "pair")), []int16{38, 39, 4, 5})
	equal(t, must(fc.Values[float32](batch, "x")), []float32{190, 191, 192, 193, 194, 195, 20, 21, 22, 23, 24, 25})
	equal(t, must(fc.Values[int64](batch, "y")), []int64{361, 4})
}

func TestSamplesThatCannotBeUsedAreRefused(t *testing.T) {
	of := func(array fc.Array) error { return failed(fc.Samples{Arrays: []fc.Array{array}}.Source()) }
	refused(t, of(fc.NewArray("x", make([]float32, 7), 2)), fc.ErrArgument, "rows of shape [2]")
	refused(t, of(fc.NewArray[bool]("x", nil)), fc.ErrData, "no rows")
	refused(t, failed(fc.Samples{}.Source()), fc.ErrArgument, "at least one")
}
