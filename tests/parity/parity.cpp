// The C++ side of check.py, which describes the arguments and the output.

#include <ferrocast.hpp>
#include <fstream>
#include <iostream>

namespace fc = ferrocast;

static fc::Config read_config(const std::string &path) {
    std::ostringstream text;
    text << std::ifstream(path).rdbuf();
    return fc::Config(fc::Json(text.str()));
}

static void time_fit(const std::string &data, const fc::Config &config, int repeats) {
    const auto table = fc::Table::read(data, config);
    auto best = std::chrono::duration<double>::max();
    while (repeats-- > 0) {
        const auto start = std::chrono::steady_clock::now();
        const fc::Model model = fc::fit(table, config);
        best = std::min<decltype(best)>(best, std::chrono::steady_clock::now() - start);
    }
    std::cout << best.count() << '\n';
}

int main(int argc, char **argv) {
    const std::vector<std::string> arguments(argv + 1, argv + argc);
    if (arguments.at(0) == "time") {
        time_fit(arguments.at(1), read_config(arguments.at(2)), std::stoi(arguments.at(3)));
        return 0;
    }
    const fc::Config config = read_config(arguments.at(3));
    const auto history = fc::Table::read(arguments[1], config), future = fc::Table::read(arguments[2], config);
    const fc::Model model = arguments[0] == "fit" ? fc::fit(history, config) : fc::Model::load(arguments.at(4));
    if (arguments[0] == "fit") model.save(arguments.at(4));

    const fc::Forecast forecast = model.predict(history, future);
    const fc::Table table = forecast.table(), terms = forecast.components();
    const auto keys = table.text("store");
    const auto times = table.times<std::chrono::seconds>("ds");
    const auto point = table.floats("forecast"), low = table.floats("q0.1"), high = table.floats("q0.9");
    const auto names = terms.fields();
    std::cout.precision(17);
    for (std::size_t row = 0; row < keys.size(); row++) {
        std::cout << keys[row] << ',' << times[row].time_since_epoch().count() << ',' << point[row] << ',' << low[row]
                  << ',' << high[row];
        for (std::size_t index = 3; index < names.size(); index++) {
            std::cout << ',' << terms.floats(names[index].name)[row];
        }
        std::cout << '\n';
    }
}
