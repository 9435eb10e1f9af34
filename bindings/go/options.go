// Code generated from src/config by `make options`. DO NOT EDIT.

package ferrocast

// WithTime sets data.time. The column of times. By default `ds`, else the one column of dates. Default: null.
func WithTime(value string) Config {
	return Config{"data": {"time": value}}
}

// WithTarget sets data.target. The column to forecast. By default `y`, else the one numeric column left. A list makes
// each column a series. Default: [].
func WithTarget(values ...string) Config {
	return Config{"data": {"target": list(values)}}
}

// WithSeries sets data.series. The columns that tell series apart. By default `unique_id` or `ID` if present, else
// there is one series. Default: null.
func WithSeries(values ...string) Config {
	return Config{"data": {"series": list(values)}}
}

// WithStatic sets data.static. Covariates that are constant within a series. Default: [].
func WithStatic(values ...string) Config {
	return Config{"data": {"static": list(values)}}
}

// WithPast sets data.past. Covariates known up to the forecast origin. Default: [].
func WithPast(values ...string) Config {
	return Config{"data": {"past": list(values)}}
}

// WithFuture sets data.future. Covariates known ahead. Default: [].
func WithFuture(values ...string) Config {
	return Config{"data": {"future": list(values)}}
}

// WithCategorical sets data.categorical. Which covariates are categories. Text always is. Default: [].
func WithCategorical(values ...string) Config {
	return Config{"data": {"categorical": list(values)}}
}

// WithWeight sets data.weight. The column of each row's weight in the loss. Default: null.
func WithWeight(value string) Config {
	return Config{"data": {"weight": value}}
}

// WithFrequency sets data.frequency. The step between rows, such as `15min`, `h`, `D`, `B`, `W`, `MS`, `ME`, `QS` or
// `YS`. Default: "auto".
func WithFrequency(value string) Config {
	return Config{"data": {"frequency": value}}
}

// WithTimezone sets data.timezone. The IANA time zone of the calendar. By default the time column's own. Default: null.
func WithTimezone(value string) Config {
	return Config{"data": {"timezone": value}}
}

// WithDuplicates sets data.duplicates. What to do with rows of one series that have the same time. Default: "error".
func WithDuplicates(value Duplicates) Config {
	return Config{"data": {"duplicates": value}}
}

// WithDateFormat sets data.date_format. How dates are spelled: strftime notation such as `%d/%m/%Y`, or `excel` for a
// spreadsheet's serial numbers. Default: "auto".
func WithDateFormat(value string) Config {
	return Config{"data": {"date_format": value}}
}

// WithSeparator sets data.separator. The character between a CSV file's fields. Default: "auto".
func WithSeparator(value string) Config {
	return Config{"data": {"separator": value}}
}

// WithDecimal sets data.decimal. The decimal mark of a CSV file's numbers: `.` or `,`. Default: "auto".
func WithDecimal(value string) Config {
	return Config{"data": {"decimal": value}}
}

// WithTable sets data.table. The group or dataset of an HDF5 file that holds the table. By default the only one.
// Default: null.
func WithTable(value string) Config {
	return Config{"data": {"table": value}}
}

// WithKind sets model.kind. The family of model. Default: "additive".
func WithKind(value Kind) Config {
	return Config{"model": {"kind": value}}
}

// WithHorizon sets model.horizon. How many steps ahead to forecast. Default: 1.
func WithHorizon(value int) Config {
	return Config{"model": {"horizon": value}}
}

// WithLags sets model.lags. How many past steps the model looks at. `auto` is 0 for the additive model, whose forecast
// then comes from trend, seasons and future covariates alone. The others choose from the horizon, the season and the
// series' lengths. Default: "auto".
func WithLags(value int) Config {
	return Config{"model": {"lags": value}}
}

// WithQuantiles sets model.quantiles. Quantiles to forecast beside the point forecast, each between 0 and 1. Default:
// [].
func WithQuantiles(values ...float64) Config {
	return Config{"model": {"quantiles": list(values)}}
}

// WithIntervals sets model.intervals. Where quantiles come from: `quantile` trains them with the pinball loss, and
// `conformal` takes them from the errors on the validation steps. Default: "quantile". For additive, dlinear, nhits,
// tft.
func WithIntervals(value Intervals) Config {
	return Config{"model": {"intervals": value}}
}

// WithNormalization sets model.normalization. How the target is scaled. `auto` resists spikes, and `absolute` also
// keeps 0 where it is. The others are NeuralProphet's. Default: "auto".
func WithNormalization(value Normalization) Config {
	return Config{"model": {"normalization": value}}
}

// WithNormalizationSharing sets model.normalization_sharing. Whether each series has scales of its own (`local`) or all
// share them (`global`). `auto` is `local` for the target and `global` for covariates. Default: "auto". For additive,
// dlinear, nhits, deepar, tft.
func WithNormalizationSharing(value Sharing) Config {
	return Config{"model": {"normalization_sharing": value}}
}

// WithGrowth sets model.growth. The shape of the trend. With `discontinuous` it may jump at changepoints, and with
// `off` it is a constant level. `auto` is `linear`, but `discontinuous` for a fleet's series of up to 365 steps, given
// no lags and no other setting of the trend. Default: "auto". For additive.
func WithGrowth(value Growth) Config {
	return Config{"model": {"growth": value}}
}

// WithChangepoints sets model.changepoints. How many times the trend may change its slope. `auto` is 10, and fewer on
// short histories. A trend that jumps gets at most one for each period of the longest season. Default: "auto". For
// additive.
func WithChangepoints(value int) Config {
	return Config{"model": {"changepoints": value}}
}

// WithChangepointRange sets model.changepoint_range. The share of the history, from its start, over which changepoints
// are spread. `auto` is 0.8, and 1 where `growth: auto` makes the trend discontinuous. Default: "auto". For additive.
func WithChangepointRange(value float64) Config {
	return Config{"model": {"changepoint_range": value}}
}

// WithChangepointTimes sets model.changepoint_times. The times at which the trend may change, in place of evenly spread
// ones. Default: []. For additive.
func WithChangepointTimes(values ...string) Config {
	return Config{"model": {"changepoint_times": list(values)}}
}

// WithTrendPenalty sets model.trend_penalty. The cost of the summed size of the trend's changes. It sets needless ones
// to zero. Default: 0.0. For additive.
func WithTrendPenalty(value float64) Config {
	return Config{"model": {"trend_penalty": value}}
}

// WithTrendPenaltyThreshold sets model.trend_penalty_threshold. The size up to which a change of the trend costs
// nothing. Default: 0.0. For additive.
func WithTrendPenaltyThreshold(value float64) Config {
	return Config{"model": {"trend_penalty_threshold": value}}
}

// WithTrendSharing sets model.trend_sharing. With many series, whether each has a trend of its own (`local`) or all
// share one (`global`). `auto` is `local` without lags or with a sharing penalty, and otherwise `global`. Default:
// "auto". For additive.
func WithTrendSharing(value Sharing) Config {
	return Config{"model": {"trend_sharing": value}}
}

// WithTrendSharingPenalty sets model.trend_sharing_penalty. The cost of the mean squared departure of local trends from
// the shared one. Default: 0.0. For additive.
func WithTrendSharingPenalty(value float64) Config {
	return Config{"model": {"trend_sharing_penalty": value}}
}

// WithTimeAxis sets model.time_axis. Whether the trend's time spans the whole `panel`, or each `series`' own history.
// With `auto`, local trends line up at their series' ends. Default: "auto". For additive.
func WithTimeAxis(value TimeAxis) Config {
	return Config{"model": {"time_axis": value}}
}

// WithYearlySeasonality sets model.yearly_seasonality. Harmonics of the yearly season. `true` is 6. `auto` is that,
// given two years of history. Default: "auto". For additive.
func WithYearlySeasonality[T bool | int](value T) Config {
	return Config{"model": {"yearly_seasonality": value}}
}

// WithWeeklySeasonality sets model.weekly_seasonality. Harmonics of the weekly season. `true` is 3. `auto` is that,
// given two weeks of history in steps shorter than a week. Default: "auto". For additive.
func WithWeeklySeasonality[T bool | int](value T) Config {
	return Config{"model": {"weekly_seasonality": value}}
}

// WithDailySeasonality sets model.daily_seasonality. Harmonics of the daily season. `true` is 6. `auto` is that, given
// two days of history in steps shorter than a day. Default: "auto". For additive.
func WithDailySeasonality[T bool | int](value T) Config {
	return Config{"model": {"daily_seasonality": value}}
}

// WithSeasonalities sets model.seasonalities. Seasons of other periods, and seasons that hold only under a condition.
// Default: []. For additive.
func WithSeasonalities(values ...Seasonality) Config {
	return Config{"model": {"seasonalities": list(values)}}
}

// WithSeasonalityMode sets model.seasonality_mode. Whether seasons are amounts, or shares of the trend. Default:
// "additive". For additive.
func WithSeasonalityMode(value Mode) Config {
	return Config{"model": {"seasonality_mode": value}}
}

// WithSeasonalityPenalty sets model.seasonality_penalty. The cost of the mean size of each season's weights. Default:
// 0.0. For additive.
func WithSeasonalityPenalty(value float64) Config {
	return Config{"model": {"seasonality_penalty": value}}
}

// WithSeasonalitySharing sets model.seasonality_sharing. With many series, whether each has seasons of its own
// (`local`) or all share them (`global`). `auto` chooses as for the trend. Default: "auto". For additive.
func WithSeasonalitySharing(value Sharing) Config {
	return Config{"model": {"seasonality_sharing": value}}
}

// WithSeasonalitySharingPenalty sets model.seasonality_sharing_penalty. The cost of the mean squared departure of local
// seasons from the shared ones. Default: 0.0. For additive.
func WithSeasonalitySharingPenalty(value float64) Config {
	return Config{"model": {"seasonality_sharing_penalty": value}}
}

// WithEvents sets model.events. Events, each with an effect on the steps around it. Default: []. For additive.
func WithEvents(values ...Event) Config {
	return Config{"model": {"events": list(values)}}
}

// WithHolidays sets model.holidays. The countries or regions whose public holidays are events, such as `US` or `DE-BY`.
// Default: []. For additive.
func WithHolidays(values ...string) Config {
	return Config{"model": {"holidays": list(values)}}
}

// WithHolidayBefore sets model.holiday_before. How many days before each holiday have effects of their own. Steps, if
// those are longer. Default: 0. For additive.
func WithHolidayBefore(value int) Config {
	return Config{"model": {"holiday_before": value}}
}

// WithHolidayAfter sets model.holiday_after. How many days after each holiday have effects of their own. Steps, if
// those are longer. Default: 0. For additive.
func WithHolidayAfter(value int) Config {
	return Config{"model": {"holiday_after": value}}
}

// WithHolidayMode sets model.holiday_mode. Whether holidays' effects are amounts, or shares of the trend. Default:
// "additive". For additive.
func WithHolidayMode(value Mode) Config {
	return Config{"model": {"holiday_mode": value}}
}

// WithHolidayPenalty sets model.holiday_penalty. The cost of the summed size of the holidays' effects. Default: 0.0.
// For additive.
func WithHolidayPenalty(value float64) Config {
	return Config{"model": {"holiday_penalty": value}}
}

// WithARLayers sets model.ar_layers. The widths of the auto-regression's hidden layers. With none it is linear.
// Default: []. For additive.
func WithARLayers(values ...int) Config {
	return Config{"model": {"ar_layers": list(values)}}
}

// WithARPenalty sets model.ar_penalty. The cost of the auto-regression's weights. It sets those of needless lags to
// zero. Default: 0.0. For additive.
func WithARPenalty(value float64) Config {
	return Config{"model": {"ar_penalty": value}}
}

// WithCovariates sets model.covariates. Settings for single covariates. Default: []. For additive.
func WithCovariates(values ...Covariate) Config {
	return Config{"model": {"covariates": list(values)}}
}

// WithPastLayers sets model.past_layers. The widths of the hidden layers that read all past covariates. With none, each
// is linear. Default: []. For additive.
func WithPastLayers(values ...int) Config {
	return Config{"model": {"past_layers": list(values)}}
}

// WithFutureLayers sets model.future_layers. The widths of the hidden layers that read numeric future covariates. With
// none, each is linear. Default: []. For additive.
func WithFutureLayers(values ...int) Config {
	return Config{"model": {"future_layers": list(values)}}
}

// WithFutureNetwork sets model.future_network. Whether future covariates have `separate` networks, a `shared` one, or a
// shared one that gives their `coefficients`. Default: "separate". For additive.
func WithFutureNetwork(value FutureNetwork) Config {
	return Config{"model": {"future_network": value}}
}

// WithScaling sets model.scaling. How each window is scaled by its own look-back. `auto` is `mean` for counts and for
// DeepAR, unless the series hardly vary, `interquartile` for Lag-Llama, and otherwise `standard`. Default: "auto". For
// dlinear, nhits, deepar, tft, lag_llama.
func WithScaling(value Scaling) Config {
	return Config{"model": {"scaling": value}}
}

// WithHead sets model.head. What the network forecasts: a `point`, that and each `quantile`, or a distribution, whose
// median is the point forecast. `auto` is `student_t` for DeepAR and Lag-Llama, but `negative_binomial` for DeepAR on
// counts that are often 0, and otherwise `quantile` if there are quantiles to train. Default: "auto". For dlinear,
// nhits, deepar, tft, lag_llama.
func WithHead(value Head) Config {
	return Config{"model": {"head": value}}
}

// WithMinLags sets model.min_lags. The fewest past steps that a training window has. The rest are masked. `auto` is a
// third of `lags`, and 1 for DeepAR and Lag-Llama. Default: "auto". For dlinear, nhits, deepar, tft, lag_llama.
func WithMinLags(value int) Config {
	return Config{"model": {"min_lags": value}}
}

// WithHiddenSize sets model.hidden_size. The width of the hidden layers. `auto` is 256 for N-HiTS, 40 for DeepAR, 16
// for the TFT and 144 for Lag-Llama. Default: "auto". For nhits, deepar, tft, lag_llama.
func WithHiddenSize(value int) Config {
	return Config{"model": {"hidden_size": value}}
}

// WithLayers sets model.layers. The hidden layers of an N-HiTS block (`auto` is 2), the LSTM layers of DeepAR (2) or
// the TFT (1), or Lag-Llama's blocks (8). Default: "auto". For nhits, deepar, tft, lag_llama.
func WithLayers(value int) Config {
	return Config{"model": {"layers": value}}
}

// WithDropout sets model.dropout. The share of hidden values that are dropped in training. `auto` is 0.1 for the TFT,
// and otherwise 0. Default: "auto". For nhits, deepar, tft, lag_llama.
func WithDropout(value float64) Config {
	return Config{"model": {"dropout": value}}
}

// WithTimeFeatures sets model.time_features. Places in the calendar that are read as future covariates. `auto` is none
// for N-HiTS, the six from `second_of_minute` to `day_of_year` for Lag-Llama, and otherwise `[auto]`: those that suit
// the frequency. Default: "auto". For nhits, deepar, tft, lag_llama.
func WithTimeFeatures(values ...TimeFeature) Config {
	return Config{"model": {"time_features": list(values)}}
}

// WithEmbeddingSize sets model.embedding_size. The width of each category's embedding, and in the TFT of each number's.
// `auto` grows with the number of categories, and is 8 for numbers. Default: "auto". For nhits, deepar, tft.
func WithEmbeddingSize(value int) Config {
	return Config{"model": {"embedding_size": value}}
}

// WithSeriesEmbedding sets model.series_embedding. Whether each series has an embedding of its own, as if its key were
// a static category. Default: false. For nhits, deepar, tft.
func WithSeriesEmbedding(value bool) Config {
	return Config{"model": {"series_embedding": value}}
}

// WithCategoryDropout sets model.category_dropout. The share of training windows in which a category counts as unknown.
// That trains the embedding which unseen ones get. Default: 0.02. For nhits, deepar, tft.
func WithCategoryDropout(value float64) Config {
	return Config{"model": {"category_dropout": value}}
}

// WithMovingAverage sets model.moving_average. The steps over which DLinear averages to find the trend. It is odd.
// Default: 25. For dlinear.
func WithMovingAverage(value int) Config {
	return Config{"model": {"moving_average": value}}
}

// WithPooling sets model.pooling. For each stack of N-HiTS, how many past steps are pooled into one input. Default:
// [2,2,1]. For nhits.
func WithPooling(values ...int) Config {
	return Config{"model": {"pooling": list(values)}}
}

// WithDownsampling sets model.downsampling. For each stack of N-HiTS, how many steps ahead are interpolated from one
// output. Default: [4,2,1]. For nhits.
func WithDownsampling(values ...int) Config {
	return Config{"model": {"downsampling": list(values)}}
}

// WithBlocks sets model.blocks. The blocks in each stack of N-HiTS. Default: 1. For nhits.
func WithBlocks(value int) Config {
	return Config{"model": {"blocks": value}}
}

// WithLagSteps sets model.lag_steps. How far back the values lie that each step reads. `auto` is, for DeepAR, the last
// 7 and those around whole seasons, for the TFT one season, and for Lag-Llama its published 84. Default: "auto". For
// deepar, tft, lag_llama.
func WithLagSteps(values ...int) Config {
	return Config{"model": {"lag_steps": list(values)}}
}

// WithSamples sets model.samples. The sample paths that a forecast draws. The point forecast and the quantiles come
// from them. Default: 100. For deepar, lag_llama.
func WithSamples(value int) Config {
	return Config{"model": {"samples": value}}
}

// WithAttentionHeads sets model.attention_heads. The heads of attention, which share `hidden_size` evenly. `auto` is 2
// for the TFT, and for Lag-Llama one for every 16. Default: "auto". For tft, lag_llama.
func WithAttentionHeads(value int) Config {
	return Config{"model": {"attention_heads": value}}
}

// WithRotaryScaling sets model.rotary_scaling. What Lag-Llama's positions are divided by. `auto` squeezes a longer
// context into the one that it was first trained on. Default: "auto". For lag_llama.
func WithRotaryScaling(value float64) Config {
	return Config{"model": {"rotary_scaling": value}}
}

// WithPadding sets model.padding. What Lag-Llama reads for a missing value: the window's `level`, or `zero`, as the
// published model did. Default: "level". For lag_llama.
func WithPadding(value Padding) Config {
	return Config{"model": {"padding": value}}
}

// WithAugmentation sets model.augmentation. The share of Lag-Llama's training windows whose frequencies are masked and
// mixed. `auto` is 0.5 on a corpus, and 0 on one table. Default: "auto". For lag_llama.
func WithAugmentation(value float64) Config {
	return Config{"model": {"augmentation": value}}
}

// WithFrequencyMask sets model.frequency_mask. The share of an augmented window's own frequencies that are removed.
// Default: 0.5. For lag_llama.
func WithFrequencyMask(value float64) Config {
	return Config{"model": {"frequency_mask": value}}
}

// WithFrequencyMix sets model.frequency_mix. The share of an augmented window's frequencies that come from another
// window. Default: 0.25. For lag_llama.
func WithFrequencyMix(value float64) Config {
	return Config{"model": {"frequency_mix": value}}
}

// WithSolver sets train.solver. How the parameters are found. `direct` is reweighted least squares, for models that are
// linear in their parameters. `auto` takes it where it applies and is quicker, unless a setting of gradient descent is
// given. Default: "auto".
func WithSolver(value Solver) Config {
	return Config{"train": {"solver": value}}
}

// WithEpochs sets train.epochs. Passes over the training windows. `auto` gives small data more of them. Default:
// "auto".
func WithEpochs(value int) Config {
	return Config{"train": {"epochs": value}}
}

// WithSteps sets train.steps. The number of gradient steps. If `epochs` is given too, the shorter fit wins. Default:
// null.
func WithSteps(value int) Config {
	return Config{"train": {"steps": value}}
}

// WithEpochSteps sets train.epoch_steps. The steps from one validation to the next, if an epoch is not to be one pass.
// `auto` is a pass for the additive model or if `epochs` is given, and otherwise a fiftieth of the fit, from 10 to 100.
// Default: "auto".
func WithEpochSteps(value int) Config {
	return Config{"train": {"epoch_steps": value}}
}

// WithMaxSeconds sets train.max_seconds. Stops the fit after this many seconds, wherever the schedule has got to.
// Default: null.
func WithMaxSeconds(value float64) Config {
	return Config{"train": {"max_seconds": value}}
}

// WithBatchSize sets train.batch_size. Windows in a batch. `auto` grows with the data for the additive model, from 8 to
// 2048. Each deep model has its own. Default: "auto".
func WithBatchSize(value int) Config {
	return Config{"train": {"batch_size": value}}
}

// WithAccumulate sets train.accumulate. Batches whose gradients are averaged into one step. Default: 1.
func WithAccumulate(value int) Config {
	return Config{"train": {"accumulate": value}}
}

// WithPageRows sets train.page_rows. The most rows that are scaled and held at once. More are shuffled in blocks and
// taken a page at a time. `auto` is all of a table, and about 48 MB of a large dataset on disk. Default: "auto".
func WithPageRows(value int) Config {
	return Config{"train": {"page_rows": value}}
}

// WithOptimizer sets train.optimizer. The rule that updates the weights. Default: "adamw".
func WithOptimizer(value Optimizer) Config {
	return Config{"train": {"optimizer": value}}
}

// WithLearningRate sets train.learning_rate. The peak learning rate. `auto` finds it with a range test for the additive
// model. Each deep model has its own. Default: "auto".
func WithLearningRate(value float64) Config {
	return Config{"train": {"learning_rate": value}}
}

// WithSchedule sets train.schedule. How the learning rate changes during the fit. Default: "one_cycle".
func WithSchedule(value Schedule) Config {
	return Config{"train": {"schedule": value}}
}

// WithWarmupSteps sets train.warmup_steps. The steps over which the `cosine` schedule rises to its peak. `auto` is a
// twentieth of the fit. Default: "auto".
func WithWarmupSteps(value int) Config {
	return Config{"train": {"warmup_steps": value}}
}

// WithRateDecay sets train.rate_decay. What the learning rate is multiplied by: each epoch under `exponential` (`auto`
// ends at a hundredth), and at each plateau under `plateau` (`auto` is 0.1). Default: "auto".
func WithRateDecay(value float64) Config {
	return Config{"train": {"rate_decay": value}}
}

// WithPlateauPatience sets train.plateau_patience. Epochs without improvement that the `plateau` schedule lets pass.
// `auto` is 5. Default: "auto".
func WithPlateauPatience(value int) Config {
	return Config{"train": {"plateau_patience": value}}
}

// WithMomentum sets train.momentum. SGD's momentum, or Adam's first beta. `auto` is 0.9, and under `one_cycle` swings
// between 0.95 and 0.85. Default: "auto".
func WithMomentum(value float64) Config {
	return Config{"train": {"momentum": value}}
}

// WithWeightDecay sets train.weight_decay. The strength of weight decay. The direct solver takes it as a prior on the
// weights. Default: 0.001.
func WithWeightDecay(value float64) Config {
	return Config{"train": {"weight_decay": value}}
}

// WithClipNorm sets train.clip_norm. The largest norm of the gradient. A larger one is scaled down. By default there is
// none for the additive model, and it is 1 for the others. Default: null.
func WithClipNorm(value float64) Config {
	return Config{"train": {"clip_norm": value}}
}

// WithLoss sets train.loss. The loss of the point forecast. With `pinball` it is the median's. Default: "huber".
func WithLoss(value Loss) Config {
	return Config{"train": {"loss": value}}
}

// WithHuberDelta sets train.huber_delta. Where the Huber loss turns from squared to absolute error, in units of the
// scaled target. Default: 0.3.
func WithHuberDelta(value float64) Config {
	return Config{"train": {"huber_delta": value}}
}

// WithRecentWeight sets train.recent_weight. How many times more the newest row weighs than the oldest. Default: 2.0.
func WithRecentWeight(value float64) Config {
	return Config{"train": {"recent_weight": value}}
}

// WithRecentStart sets train.recent_start. The share of each series after which the weight starts to rise towards
// `recent_weight`. Default: 0.0.
func WithRecentStart(value float64) Config {
	return Config{"train": {"recent_start": value}}
}

// WithValidation sets train.validation. Steps at the end of each series that are held out to validate on. `auto` is a
// fifth of the typical series, or for a deep model a tenth, if early stopping or conformal intervals need them, and
// otherwise none. Set it to 0 to validate on a table of your own. Default: "auto".
func WithValidation(value int) Config {
	return Config{"train": {"validation": value}}
}

// WithPatience sets train.patience. Stops after this many epochs without a better validation loss, and restores the
// best weights. A deep model does so by default, unless `epochs` or `steps` is given or `validation` is 0. Default:
// null.
func WithPatience(value int) Config {
	return Config{"train": {"patience": value}}
}

// WithAveraging sets train.averaging. Above 0, the model is a running average of each epoch's weights, which keeps this
// share of itself. `auto` is 0.8 for a deep model that stops early, and otherwise 0. Default: "auto".
func WithAveraging(value float64) Config {
	return Config{"train": {"averaging": value}}
}

// WithMetrics sets train.metrics. Whether the history also gets each epoch's MAE and RMSE on the training windows.
// Default: false.
func WithMetrics(value bool) Config {
	return Config{"train": {"metrics": value}}
}

// WithCheckpoint sets train.checkpoint. The file that checkpoints are written to, during the fit and at its end.
// Default: null.
func WithCheckpoint(value string) Config {
	return Config{"train": {"checkpoint": value}}
}

// WithCheckpointSteps sets train.checkpoint_steps. Steps between checkpoints. Default: null.
func WithCheckpointSteps(value int) Config {
	return Config{"train": {"checkpoint_steps": value}}
}

// WithCheckpointSeconds sets train.checkpoint_seconds. Seconds between checkpoints. If neither interval is given, it is
// 60. Default: null.
func WithCheckpointSeconds(value float64) Config {
	return Config{"train": {"checkpoint_seconds": value}}
}

// WithLog sets train.log. A file that gets a line of JSON for each epoch. Default: null.
func WithLog(value string) Config {
	return Config{"train": {"log": value}}
}

// WithTensorboard sets train.tensorboard. A folder that gets TensorBoard event files. Default: null.
func WithTensorboard(value string) Config {
	return Config{"train": {"tensorboard": value}}
}

// WithPerSeries sets train.per_series. Whether each series gets a model of its own. Such a fleet is fitted in parallel,
// kept in one file, and a series that fails does so alone. Default: false.
func WithPerSeries(value bool) Config {
	return Config{"train": {"per_series": value}}
}

// WithSeed sets train.seed. Seeds the initial weights and the order of the windows. Default: 0.
func WithSeed(value int) Config {
	return Config{"train": {"seed": value}}
}

// WithDevice sets run.device. The device that trains and forecasts: `cpu`, `cuda`, or `cuda:N` for GPU number N. `auto`
// leaves small work on the CPU; otherwise it times the CPU and the first GPU, and takes the quicker. Default: "auto".
func WithDevice(value string) Config {
	return Config{"run": {"device": value}}
}

// WithThreads sets run.threads. The most CPU threads to use. `auto` allows one for each core. Small models use one,
// which is quicker. Default: "auto".
func WithThreads(value int) Config {
	return Config{"run": {"threads": value}}
}

// WithPrecision sets run.precision. The precision of large matrix products in training. `bf16` rounds their factors,
// and keeps sums, weights and forecasts in f32. It needs a CPU with AVX512-BF16, or with Arm's BF16. Default: "f32".
func WithPrecision(value Precision) Config {
	return Config{"run": {"precision": value}}
}

// Seasonality is a value for [WithSeasonalities]. A season of any period. A field left at zero has its default.
type Seasonality struct {
	_ keyed
	// Its name in the components. `yearly`, `weekly` and `daily` adjust those seasons.
	Name string `json:"name,omitempty"`
	// Its length in days, or in the times' own unit if they are plain numbers.
	Period float64 `json:"period,omitempty"`
	// How many sines and cosines give it its shape.
	Harmonics int `json:"harmonics,omitempty"`
	// A column of `data.future`, from 0 to 1, that says how far the season applies to each row.
	Condition string `json:"condition,omitempty"`
	// By default `seasonality_mode`.
	Mode Mode `json:"mode,omitempty"`
	// By default `seasonality_sharing`.
	Sharing Sharing `json:"sharing,omitempty"`
}

// Event is a value for [WithEvents]. Something that happens at known times, with an effect on each step around them. A
// field left at zero has its default.
type Event struct {
	_ keyed
	// Its name in the components.
	Name string `json:"name,omitempty"`
	// When it happens, in the past and the future. With none, the column of `data.future` that has its name says.
	Dates []string `json:"dates,omitempty"`
	// How many steps before it have effects of their own. Around a date these are days, unless steps are longer.
	Before int `json:"before,omitempty"`
	// How many steps after it have effects of their own.
	After int `json:"after,omitempty"`
	// Whether its effects are amounts, or shares of the trend.
	Mode Mode `json:"mode,omitempty"`
	// The cost of the summed size of its effects.
	Penalty float64 `json:"penalty,omitempty"`
}

// Covariate is a value for [WithCovariates]. How one covariate is used. A field left at zero has its default.
type Covariate struct {
	_ keyed
	// A column of `data.static`, `data.past` or `data.future`.
	Name string `json:"name,omitempty"`
	// How many values of a past covariate are read. By default `model.lags`.
	Lags int `json:"lags,omitempty"`
	// Whether the effect of a future or static covariate is an amount, or a share of the trend.
	Mode Mode `json:"mode,omitempty"`
	// The cost of the mean size of its weights.
	Penalty float64 `json:"penalty,omitempty"`
	// How a number is scaled. `auto` centres it on its median.
	Normalization Normalization `json:"normalization,omitempty"`
}

// Duplicates is one of the words that a setting takes.
type Duplicates string

// The values of Duplicates.
const (
	DuplicatesError Duplicates = "error"
	DuplicatesSum   Duplicates = "sum"
	DuplicatesMean  Duplicates = "mean"
)

// Kind is one of the words that a setting takes.
type Kind string

// The values of Kind.
const (
	KindAdditive Kind = "additive"
	KindDLinear  Kind = "dlinear"
	KindNHiTS    Kind = "nhits"
	KindDeepAR   Kind = "deepar"
	KindTFT      Kind = "tft"
	KindLagLlama Kind = "lag_llama"
)

// Intervals is one of the words that a setting takes.
type Intervals string

// The values of Intervals.
const (
	IntervalsQuantile  Intervals = "quantile"
	IntervalsConformal Intervals = "conformal"
)

// Normalization is one of the words that a setting takes.
type Normalization string

// The values of Normalization.
const (
	NormalizationAuto        Normalization = "auto"
	NormalizationSoft        Normalization = "soft"
	NormalizationSoft1       Normalization = "soft1"
	NormalizationMinmax      Normalization = "minmax"
	NormalizationStandardize Normalization = "standardize"
	NormalizationAbsolute    Normalization = "absolute"
	NormalizationOff         Normalization = "off"
)

// Sharing is one of the words that a setting takes.
type Sharing string

// The values of Sharing.
const (
	SharingAuto   Sharing = "auto"
	SharingLocal  Sharing = "local"
	SharingGlobal Sharing = "global"
)

// Growth is one of the words that a setting takes.
type Growth string

// The values of Growth.
const (
	GrowthAuto          Growth = "auto"
	GrowthLinear        Growth = "linear"
	GrowthDiscontinuous Growth = "discontinuous"
	GrowthOff           Growth = "off"
)

// TimeAxis is one of the words that a setting takes.
type TimeAxis string

// The values of TimeAxis.
const (
	TimeAxisAuto   TimeAxis = "auto"
	TimeAxisPanel  TimeAxis = "panel"
	TimeAxisSeries TimeAxis = "series"
)

// Mode is one of the words that a setting takes.
type Mode string

// The values of Mode.
const (
	ModeAdditive       Mode = "additive"
	ModeMultiplicative Mode = "multiplicative"
)

// FutureNetwork is one of the words that a setting takes.
type FutureNetwork string

// The values of FutureNetwork.
const (
	FutureNetworkSeparate     FutureNetwork = "separate"
	FutureNetworkShared       FutureNetwork = "shared"
	FutureNetworkCoefficients FutureNetwork = "coefficients"
)

// Scaling is one of the words that a setting takes.
type Scaling string

// The values of Scaling.
const (
	ScalingNone          Scaling = "none"
	ScalingStandard      Scaling = "standard"
	ScalingRobust        Scaling = "robust"
	ScalingMean          Scaling = "mean"
	ScalingInterquartile Scaling = "interquartile"
)

// Head is one of the words that a setting takes.
type Head string

// The values of Head.
const (
	HeadPoint            Head = "point"
	HeadQuantile         Head = "quantile"
	HeadNormal           Head = "normal"
	HeadStudentT         Head = "student_t"
	HeadNegativeBinomial Head = "negative_binomial"
)

// TimeFeature is one of the words that a setting takes.
type TimeFeature string

// The values of TimeFeature.
const (
	TimeFeatureAuto           TimeFeature = "auto"
	TimeFeatureSecondOfMinute TimeFeature = "second_of_minute"
	TimeFeatureMinuteOfHour   TimeFeature = "minute_of_hour"
	TimeFeatureHourOfDay      TimeFeature = "hour_of_day"
	TimeFeatureDayOfWeek      TimeFeature = "day_of_week"
	TimeFeatureDayOfMonth     TimeFeature = "day_of_month"
	TimeFeatureDayOfYear      TimeFeature = "day_of_year"
	TimeFeatureWeekOfYear     TimeFeature = "week_of_year"
	TimeFeatureMonthOfYear    TimeFeature = "month_of_year"
)

// Padding is one of the words that a setting takes.
type Padding string

// The values of Padding.
const (
	PaddingLevel Padding = "level"
	PaddingZero  Padding = "zero"
)

// Solver is one of the words that a setting takes.
type Solver string

// The values of Solver.
const (
	SolverAuto     Solver = "auto"
	SolverGradient Solver = "gradient"
	SolverDirect   Solver = "direct"
)

// Optimizer is one of the words that a setting takes.
type Optimizer string

// The values of Optimizer.
const (
	OptimizerAdamW Optimizer = "adamw"
	OptimizerAdam  Optimizer = "adam"
	OptimizerSGD   Optimizer = "sgd"
)

// Schedule is one of the words that a setting takes.
type Schedule string

// The values of Schedule.
const (
	ScheduleOneCycle    Schedule = "one_cycle"
	ScheduleCosine      Schedule = "cosine"
	ScheduleExponential Schedule = "exponential"
	SchedulePlateau     Schedule = "plateau"
	ScheduleConstant    Schedule = "constant"
)

// Loss is one of the words that a setting takes.
type Loss string

// The values of Loss.
const (
	LossHuber   Loss = "huber"
	LossMSE     Loss = "mse"
	LossMAE     Loss = "mae"
	LossPinball Loss = "pinball"
)

// Precision is one of the words that a setting takes.
type Precision string

// The values of Precision.
const (
	PrecisionF32  Precision = "f32"
	PrecisionBF16 Precision = "bf16"
)
