package ferrocast_test

import (
	"math"
	"slices"
	"testing"
	"time"

	fc "ferrocast"
)

var fairs = []fc.Config{
	fc.WithGrowth(fc.GrowthOff), fc.WithEvents(fc.Event{Name: "fair", Dates: []string{"2024-01-11", "2024-02-10"}}),
}

// visits has a level of 100, and 20 more at two fairs.
func visits(first, end int) *fc.Table {
	var days []time.Time
	var values []float64
	for n := first; n < end; n++ {
		days, values = append(days, day(n)), append(values, 100+map[int]float64{10: 20, 40: 20}[n]+math.Sin(float64(n*n)))
	}
	return must(fc.NewTable(fc.DateColumn("ds", days), fc.FloatColumn("y", values)))
}

func near(t *testing.T, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("got %v, not near %v", got, want)
	}
}

func TestAnEventShowsInTheComponentsAndParameters(t *testing.T) {
	exact := append(fairs, fc.WithQuantiles(0.9), fc.WithWeightDecay(0))
	model := must(fc.Fit(background, visits(0, 90), exact...))
	hindcast := must(must(fc.NewPredictor(model)).Hindcast(visits(0, 90)))
	fair := must(must(hindcast.Components()).Floats("event_fair"))
	near(t, fair[40], 20, 2)
	equal(t, fair[41], 0)
	equal(t, must(must(hindcast.QuantileComponents(0.9)).Floats("q0.9")), must(hindcast.Floats("q0.9")))

	parameters := must(model.Parameters())
	row := slices.Index(must(parameters.Strings("component")), "event_fair")
	near(t, must(parameters.Floats("effect"))[row], fair[40], 1e-3)
	equal(t, must(must(model.Seasons()).Strings("component"))[0], "season_weekly")
}

func TestAValidationTableIsScoredAsEvaluateScoresIt(t *testing.T) {
	trainer := must(fc.NewTrainer(must(fc.NewDataset(visits(0, 90))), append(fairs, fc.WithEpochs(5))...))
	succeeds(t, trainer.SetValidation(visits(90, 120)))
	succeeds(t, trainer.Fit(background, nil))
	scores := must(must(trainer.Model()).Evaluate(visits(90, 120)))
	equal(t, scores.Windows, 30)
	near(t, must(must(trainer.History()).Floats("validation_mae"))[4], scores.MAE, 1e-3)
}

func TestHolidaysAreListed(t *testing.T) {
	bavaria := must(fc.Holidays("DE-BY", 2024, 2024))
	equal(t, must(bavaria.Strings("holiday"))[1], "Epiphany")
	equal(t, must(bavaria.Times("date"))[1].Equal(day(5)), true)
	equal(t, must(must(fc.HolidayRegions()).Strings("country"))[0], "Andorra")
	refused(t, failed(fc.Holidays("Germny", 0, 0)), fc.ErrConfig, "`DE`")
}
