package ferrocast_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync"
	"testing"
	"time"

	fc "ferrocast"
)

var errSevered = errors.New("the other rank has gone")

// series gives series first up to end, each longer than the one before.
func series(first, end int) *fc.Table {
	var keys []string
	var days []time.Time
	var values []float64
	for key := first; key < end; key++ {
		for n := range 40 + 50*key {
			keys, days = append(keys, string(rune('a'+key))), append(days, day(n))
			values = append(values, float64(10*(key+1)+n%7)+math.Sin(float64(n*n)))
		}
	}
	return must(fc.NewTable(fc.StringColumn("unique_id", keys), fc.DateColumn("ds", days), fc.FloatColumn("y", values)))
}

// onTwoRanks runs work on two goroutines, with uneven shards. An all-reduce fails once the other has returned.
func onTwoRanks[T any](work func(shard *fc.Dataset, group fc.Group) T) (results [2]T) {
	inboxes := [2]chan []float32{make(chan []float32, 2), make(chan []float32, 2)}
	var running sync.WaitGroup
	for rank, shard := range []*fc.Table{series(0, 1), series(1, 3)} {
		running.Add(1)
		go func() {
			defer running.Done()
			defer close(inboxes[1-rank])
			allReduce := func(values []float32) error {
				inboxes[1-rank] <- slices.Clone(values)
				others, open := <-inboxes[rank]
				if !open {
					return errSevered
				}
				for i := range values {
					values[i] += others[i]
				}
				return nil
			}
			results[rank] = work(must(fc.NewDataset(shard)), fc.Group{Rank: rank, WorldSize: 2, AllReduce: allReduce})
		}()
	}
	running.Wait()
	return results
}

func TestUnevenShardsGiveTheModelOfOneProcess(t *testing.T) {
	options := []fc.Config{quick, {"train": {"steps": 150, "loss": "mse"}, "model": {"quantiles": []float64{}}}}
	forecast := func(model *fc.Model) []float64 {
		return must(must(model.Predict(series(0, 3), nil)).Floats("forecast"))
	}
	together := onTwoRanks(func(shard *fc.Dataset, group fc.Group) []float64 {
		trainer := must(fc.NewTrainer(must(shard.InGroup(group)), options...))
		must(0, trainer.Fit(background, nil))
		return forecast(must(trainer.Model()))
	})
	equal(t, together[0], together[1])
	alone := forecast(must(fc.Fit(background, series(0, 3), options...)))
	if !slices.EqualFunc(together[0], alone, func(a, b float64) bool { return math.Abs(a-b) < 1e-3 }) {
		t.Errorf("two ranks forecast %v, and one %v", together[0], alone)
	}
}

func TestAnAllReducesErrorOrPanicReachesTheCaller(t *testing.T) {
	outcomes := onTwoRanks(func(shard *fc.Dataset, group fc.Group) (outcome any) {
		calls, sum := 0, group.AllReduce
		group.AllReduce = func(values []float32) error {
			if calls++; calls == 200 && group.Rank == 1 {
				panic("planted")
			}
			return sum(values)
		}
		defer func() {
			if panicked := recover(); panicked != nil {
				outcome = panicked
			}
		}()
		return must(fc.NewTrainer(must(shard.InGroup(group)), endless)).Fit(background, nil)
	})
	refused(t, outcomes[0].(error), fc.ErrGroup, "has gone")
	refused(t, outcomes[0].(error), errSevered, "all-reduce")
	equal(t, outcomes[1], any("planted"))
	refused(t, failed(must(fc.NewDataset(sales())).InGroup(fc.Group{WorldSize: 1})), fc.ErrArgument, "AllReduce")
}

func TestWhatStopsOneRankCancelsTheOther(t *testing.T) {
	ended, cancel := context.WithCancel(background)
	cancel()
	planted := errors.New("planted")
	for cause, stop := range map[error]func(*fc.Trainer) error{
		context.Canceled: func(trainer *fc.Trainer) error { return trainer.Fit(ended, nil) },
		planted: func(trainer *fc.Trainer) error {
			return trainer.Fit(background, func(fc.Progress) error { return planted })
		},
	} {
		outcomes := onTwoRanks(func(shard *fc.Dataset, group fc.Group) error {
			trainer := must(fc.NewTrainer(must(shard.InGroup(group)), endless))
			if group.Rank == 0 {
				return trainer.Fit(background, nil)
			}
			return stop(trainer)
		})
		refused(t, outcomes[0], fc.ErrCancelled, "")
		refused(t, outcomes[1], cause, "")
	}
}
