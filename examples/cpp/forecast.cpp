// Loads a table, trains with a progress line, saves the model, loads it again and forecasts.
//
//   cmake -S examples/cpp -B build/example -DCMAKE_PREFIX_PATH="$HOME/.local" && cmake --build build/example
//   build/example/forecast examples/data/co2.csv co2.ferrocast

#include <ctime>
#include <ferrocast.hpp>
#include <iomanip>
#include <iostream>

namespace fc = ferrocast;

int main(int argc, char **argv) try {
    if (argc != 3) {
        std::cerr << "usage: forecast DATA MODEL\n";
        return 2;
    }
    const auto config = fc::Config().horizon(8).quantiles({0.1, 0.9});
    const auto history = fc::Table::read(argv[1], config);

    fc::Trainer trainer(fc::Dataset(history, config), config);
    trainer.fit([](const fc::Progress &progress) {
        std::cerr << "\rstep " << progress.step << " of " << progress.total_steps << ", loss " << progress.loss;
    });
    std::cerr << '\n';
    for (const fc::Warning &warning : trainer.warnings()) std::cerr << "warning: " << warning.message << '\n';
    trainer.model().save(argv[2]);

    const fc::Table forecast = fc::Model::load(argv[2]).predict(history).table();
    const auto times = forecast.times(forecast.fields().front().name); // one series, so the times come first
    const auto values = forecast.floats("forecast"), low = forecast.floats("q0.1"), high = forecast.floats("q0.9");
    for (std::size_t row = 0; row < times.size(); row++) {
        const std::time_t time = std::chrono::system_clock::to_time_t(times[row]);
        std::cout << std::put_time(std::gmtime(&time), "%F ") << values[row] << " (" << low[row] << " to " << high[row]
                  << ")\n";
    }
} catch (const fc::Error &error) {
    std::cerr << "error: " << error.what() << '\n';
    return 1;
}
