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

func TestRecordsKeepTheDefaultsOfFieldsLeftAtZero(t *testing.T) {
	monthly := fc.Seasonality{Name: "monthly", Period: 30.5, Harmonics: 3, Mode: fc.ModeMultiplicative}
	model := must(fc.ResolveConfig(fc.WithSeasonalities(monthly), fc.WithCovariates(fc.Covariate{Name: "price"})))["model"]
	equal(t, fmt.Sprint(model["seasonalities"]),
		"[map[condition:<nil> harmonics:3 mode:multiplicative name:monthly period:30.5 sharing:<nil>]]")
	equal(t, fmt.Sprint(model["covariates"]), "[map[lags:<nil> mode:additive name:price normalization:auto penalty:0.0]]")
	refused(t, failed(fc.ResolveConfig(fc.WithEvents(fc.Event{}))), fc.ErrConfig, "no name")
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
