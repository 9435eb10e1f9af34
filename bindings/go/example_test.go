package ferrocast_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	"ferrocast"
)

func Example() {
	// Twenty weeks of sales that are twice as high at weekends.
	var days []time.Time
	var sales []float64
	for day := range 140 {
		days = append(days, time.Date(2024, time.January, 1+day, 0, 0, 0, 0, time.UTC))
		sales = append(sales, []float64{10, 10, 10, 10, 10, 20, 20}[day%7])
	}
	history, err := ferrocast.NewTable(ferrocast.DateColumn("ds", days), ferrocast.FloatColumn("y", sales))
	if err != nil {
		log.Fatal(err)
	}
	defer history.Close()

	model, err := ferrocast.Fit(context.Background(), history, ferrocast.WithHorizon(7))
	if err != nil {
		log.Fatal(err)
	}
	defer model.Close()

	forecast, err := model.Predict(history, nil)
	if err != nil {
		log.Fatal(err)
	}
	defer forecast.Close()
	times, _ := forecast.Times("ds")
	values, _ := forecast.Floats("forecast")
	for row := 4; row < 7; row++ {
		fmt.Printf("%s %.0f\n", times[row].Format("Mon 2 Jan"), values[row])
	}
	// Output:
	// Fri 24 May 10
	// Sat 25 May 20
	// Sun 26 May 20
}

func ExampleTrainer_Advance() {
	history, _ := ferrocast.ParseTable([]byte("ds,y\n1,3\n2,5\n3,7\n4,9\n5,11\n6,13\n"))
	defer history.Close()
	dataset, _ := ferrocast.NewDataset(history)
	defer dataset.Close()
	trainer, err := ferrocast.NewTrainer(dataset, ferrocast.WithSteps(250), ferrocast.WithLearningRate(0.01))
	if err != nil {
		log.Fatal(err)
	}
	defer trainer.Close()

	for progress := (ferrocast.Progress{}); progress.Phase != ferrocast.PhaseDone; {
		if progress, err = trainer.Advance(context.Background(), ferrocast.Limit{Steps: 100}); err != nil {
			log.Fatal(err)
		}
		fmt.Println(progress.Step, progress.Phase)
	}
	// Output:
	// 100 training
	// 200 training
	// 250 done
}

func ExampleBacktest() {
	history, _ := ferrocast.ParseTable([]byte("ds,y\n1,3\n2,5\n3,7\n4,9\n5,11\n6,13\n7,15\n8,17\n9,19\n10,21\n"))
	defer history.Close()
	dataset, _ := ferrocast.NewDataset(history)
	defer dataset.Close()
	backtest, err := ferrocast.NewBacktest(dataset, ferrocast.BacktestOptions{Holdout: 3})
	if err != nil {
		log.Fatal(err)
	}
	defer backtest.Close()

	if err := backtest.Run(context.Background(), nil); err != nil {
		log.Fatal(err)
	}
	scores, _ := backtest.Summary()
	fmt.Println(scores.Origins, scores.Baseline.MAE, scores.MAE < scores.Baseline.MAE)
	// Output: 3 2 true
}

func ExampleResolveConfig() {
	config, _ := ferrocast.ResolveConfig(ferrocast.WithLags(72), ferrocast.WithLoss(ferrocast.LossMAE))
	fmt.Println(config["model"]["lags"], config["train"]["loss"], config["train"]["epochs"])

	_, err := ferrocast.ResolveConfig(ferrocast.Config{"model": {"lagz": 72}})
	fmt.Println(errors.Is(err, ferrocast.ErrConfig), err)
	// Output:
	// 72 mae auto
	// true ferrocast: unknown key `model.lagz`; did you mean `model.lags`?
}
