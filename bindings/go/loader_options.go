// Code generated from src/config by `make options`. DO NOT EDIT.

package ferrocast

// WindowOptions holds options by name, and each method returns a copy with one more. Which windows of a dataset a
// loader gives, and what it gives of each.
type WindowOptions map[string]any

// Lags sets lags. The steps before a window's origin. Default: 0.
func (o WindowOptions) Lags(value int) WindowOptions {
	return with(o, "lags", value)
}

// Horizon sets horizon. The steps from a window's origin on. Default: 1.
func (o WindowOptions) Horizon(value int) WindowOptions {
	return with(o, "horizon", value)
}

// MinLags sets min_lags. The fewest steps that a series must have before an origin. The rest are padding. By default
// `lags`. Default: null.
func (o WindowOptions) MinLags(value int) WindowOptions {
	return with(o, "min_lags", value)
}

// MinHorizon sets min_horizon. The fewest steps that a series must have from an origin on. By default `horizon`. With
// 0, each series' last window is the one to forecast. Default: null.
func (o WindowOptions) MinHorizon(value int) WindowOptions {
	return with(o, "min_horizon", value)
}

// RandomLags sets random_lags. Whether to cut each look-back to a random length from `min_lags` up, anew each time.
// Default: false.
func (o WindowOptions) RandomLags(value bool) WindowOptions {
	return with(o, "random_lags", value)
}

// Stride sets stride. The steps between origins, counted back from each series' last. Default: 1.
func (o WindowOptions) Stride(value int) WindowOptions {
	return with(o, "stride", value)
}

// Holdout sets holdout. The steps at the end of each series that are set aside for validation. Default: 0.
func (o WindowOptions) Holdout(value int) WindowOptions {
	return with(o, "holdout", value)
}

// Split sets split. `train` gives the windows that end before the holdout, `holdout` those whose origin lies in it.
// Default: "train".
func (o WindowOptions) Split(value Split) WindowOptions {
	return with(o, "split", value)
}

// Split is one of the words that a setting takes.
type Split string

// The values of Split.
const (
	SplitTrain   Split = "train"
	SplitHoldout Split = "holdout"
)

// Scaling sets scaling. How each window's target is scaled by its own look-back. Default: "none".
func (o WindowOptions) Scaling(value Scaling) WindowOptions {
	return with(o, "scaling", value)
}

// LagFeatures sets lag_features. For each of these numbers, every step also gets the target of so many steps earlier.
// Default: [].
func (o WindowOptions) LagFeatures(values ...int) WindowOptions {
	return with(o, "lag_features", list(values))
}

// TimeFeatures sets time_features. The calendar features of every step. `auto` stands for those that suit the
// frequency. Default: [].
func (o WindowOptions) TimeFeatures(values ...TimeFeature) WindowOptions {
	return with(o, "time_features", list(values))
}

// LoaderOptions holds options by name, and each method returns a copy with one more. How a loader puts items into
// batches.
type LoaderOptions map[string]any

// BatchSize sets batch_size. The items in a batch, on each rank. Default: 32.
func (o LoaderOptions) BatchSize(value int) LoaderOptions {
	return with(o, "batch_size", value)
}

// Sampler sets sampler. The order of the items. `by_series` and `weighted` draw with replacement, and `last` gives each
// series' last window. Default: "shuffled".
func (o LoaderOptions) Sampler(value Sampler) LoaderOptions {
	return with(o, "sampler", value)
}

// Sampler is one of the words that a setting takes.
type Sampler string

// The values of Sampler.
const (
	SamplerShuffled Sampler = "shuffled"
	SamplerInOrder  Sampler = "in_order"
	SamplerBySeries Sampler = "by_series"
	SamplerWeighted Sampler = "weighted"
	SamplerLast     Sampler = "last"
)

// Seed sets seed. With the epoch, it decides every random choice. Give all ranks the same. Default: 0.
func (o LoaderOptions) Seed(value int) LoaderOptions {
	return with(o, "seed", value)
}

// DropLast sets drop_last. Whether to leave out a last batch that is not full. Default: false.
func (o LoaderOptions) DropLast(value bool) LoaderOptions {
	return with(o, "drop_last", value)
}

// BatchesPerEpoch sets batches_per_epoch. A fixed number of full batches for each epoch, which carries on where the one
// before stopped. By default an epoch is one pass. Default: null.
func (o LoaderOptions) BatchesPerEpoch(value int) LoaderOptions {
	return with(o, "batches_per_epoch", value)
}

// Rank sets rank. Which share of each epoch to give, from 0. Default: 0.
func (o LoaderOptions) Rank(value int) LoaderOptions {
	return with(o, "rank", value)
}

// WorldSize sets world_size. The number of ranks that share each epoch. Default: 1.
func (o LoaderOptions) WorldSize(value int) LoaderOptions {
	return with(o, "world_size", value)
}

// Threads sets threads. The threads that gather batches. `auto` is one for each core, up to 4. With 0 the caller
// gathers each batch when it asks. Default: "auto".
func (o LoaderOptions) Threads(value int) LoaderOptions {
	return with(o, "threads", value)
}

// Prefetch sets prefetch. The most batches to have ready or under way. `auto` goes by their size. Default: "auto".
func (o LoaderOptions) Prefetch(value int) LoaderOptions {
	return with(o, "prefetch", value)
}

// Device sets device. Where the batches are: `cpu`, `cuda`, or `cuda:N` for GPU number N. Default: "cpu".
func (o LoaderOptions) Device(value string) LoaderOptions {
	return with(o, "device", value)
}
