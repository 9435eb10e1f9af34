package ferrocast_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	fc "ferrocast"
)

func TestOptionsMergeAndTheLastWins(t *testing.T) {
	parsed := must(fc.ParseConfig([]byte(`{"model": {"lags": 3, "horizon": 5}, "train": {"seed": 18446744073709551615}}`)))
	config := must(fc.ResolveConfig(
		parsed, fc.WithLags(0), fc.Config{"model": {"horizon": nil}}, fc.WithSeries(), fc.WithTarget("a", `"b"`),
		fc.WithYearlySeasonality(false), fc.WithWeeklySeasonality(2), fc.WithSchedule(fc.ScheduleCosine),
	))
	model, data, train := config["model"], config["data"], config["train"]
	equal(t, fmt.Sprintln(model["lags"], model["horizon"], model["yearly_seasonality"], model["weekly_seasonality"]),
		"0 1 false 2\n")
	equal(t, fmt.Sprintln(data["series"], data["target"], train["seed"], train["schedule"]),
		"[] [a \"b\"] 18446744073709551615 cosine\n")
	equal(t, fmt.Sprint(parsed["model"]["lags"]), "3")
}

func TestBadOptionsNameTheirKey(t *testing.T) {
	refused(t, failed(fc.ResolveConfig(fc.WithHorizon(-1))), fc.ErrConfig, "model.horizon")
	refused(t, failed(fc.ResolveConfig(fc.WithLearningRate(math.NaN()))), fc.ErrConfig, "train.learning_rate")
	refused(t, failed(fc.ResolveConfig(fc.Config{"trian": {}})), fc.ErrConfig, "did you mean `train`")
	refused(t, failed(fc.ParseConfig([]byte(`{} {}`))), fc.ErrConfig, "JSON")
}

func TestTheLibraryDescribesItself(t *testing.T) {
	equal(t, strings.Count(fc.Version(), "."), 2)
	equal(t, strings.Contains(must(fc.ConfigSchema()), `"horizon"`), true)
	cpu := must(fc.Devices())[0]
	equal(t, cpu.Name == "cpu" && cpu.Description != "" && cpu.InstructionSet != "" && cpu.Threads > 0, true)
}
