package ferrocast_test

import (
	"testing"
	"time"

	fc "ferrocast"
)

func TestAFleetHasAModelForEachSeries(t *testing.T) {
	trainer := newTrainer(fc.WithPerSeries(true), fc.WithHorizon(2))
	succeeds(t, trainer.Fit(background, nil))
	summary := must(trainer.Summary())
	equal(t, summary.Steps, 2)
	equal(t, summary.Fleet, map[string]int{"ok": 2})

	model := must(fc.ParseModel(must(must(trainer.Model()).Bytes())))
	forecast := predicted(model)
	near(t, forecast[0], 11, 1.5)
	near(t, forecast[2], 21, 1.5)

	table := must(fc.NewTable(
		fc.StringColumn("unique_id", []string{"new"}),
		fc.DateColumn("ds", []time.Time{day(3)}),
		fc.FloatColumn("y", []float64{7}),
	))
	unseen := must(model.Predict(table, nil))
	equal(t, must(must(unseen.Status()).Strings("status")), []string{"unseen"})
	equal(t, must(unseen.Floats("forecast")), []float64{7, 7})
}
