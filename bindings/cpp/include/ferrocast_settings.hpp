// What a Config is made of, apart from its generated setters. Include ferrocast.hpp, not this file.
#pragma once

#include <cmath>
#include <initializer_list>
#include <map>
#include <optional>
#include <type_traits>

#include "ferrocast_call.hpp"
#include "ferrocast_json.hpp"

namespace ferrocast {

/// Leaves a setting to ferrocast, as in `config.epochs(ferrocast::automatic)`.
inline constexpr struct Automatic {
    // With no default constructor, `{}` can only mean an empty list.
    enum class Tag { tag };
    explicit constexpr Automatic(Tag) {}
} automatic{Automatic::Tag::tag};

/// The value of a setting that takes a braced list, a vector or one item alone.
template <class T> struct List {
    List(std::initializer_list<T> values) : items(values) {}
    List(std::vector<T> values) : items(std::move(values)) {}
    template <class Item, class = std::enable_if_t<std::is_convertible_v<Item, T>>>
    List(Item &&item) : items(1, static_cast<T>(std::forward<Item>(item))) {}

    std::vector<T> items;
};

namespace detail {

inline std::string quote(std::string_view text) {
    std::string quoted = "\"";
    for (const char sign : text) {
        if (sign == '"' || sign == '\\' || static_cast<unsigned char>(sign) < 0x20) {
            quoted += {'\\', 'u', '0', '0', "012345"[sign >> 4], "0123456789abcdef"[sign & 15]};
        } else {
            quoted += sign;
        }
    }
    return quoted + '"';
}

inline std::string object(const std::map<std::string, std::string> &members) {
    std::string text;
    for (const auto &[key, value] : members) text += (text.empty() ? "" : ",") + quote(key) + ":" + value;
    return "{" + text + "}";
}

template <class Self> class FlatSettings;

template <class T> std::string literal([[maybe_unused]] const std::string &key, const T &value) {
    if constexpr (std::is_same_v<T, Automatic>) {
        return quote("auto");
    } else if constexpr (std::is_same_v<T, std::nullopt_t>) {
        return "null";
    } else if constexpr (std::is_base_of_v<FlatSettings<T>, T>) {
        return value.json().dump();
    } else if constexpr (std::is_enum_v<T>) {
        return quote(to_string(value));
    } else if constexpr (std::is_arithmetic_v<T>) {
        if (!std::isfinite(static_cast<double>(value))) throw ConfigError(key + " must be a finite number");
        std::ostringstream stream;
        stream.imbue(std::locale::classic());
        stream.precision(std::numeric_limits<double>::max_digits10);
        stream << std::boolalpha << value;
        return stream.str();
    } else {
        return quote(value);
    }
}

template <class T> std::string literal(const std::string &key, const List<T> &list) {
    std::string text;
    for (const T &item : list.items) text += (text.empty() ? "" : ",") + literal(key, item);
    return "[" + text + "]";
}

/// One JSON object of settings, such as an entry of `events` or a loader's options.
template <class Self> class FlatSettings {
public:
    /// The fields that were given.
    Json json() const { return Json(object(fields_)); }

protected:
    template <class T> Self &with(const std::string &key, const T &value) {
        std::string text = literal(key, value);
        fields_[key] = std::move(text);
        return static_cast<Self &>(*this);
    }

private:
    std::map<std::string, std::string> fields_; // of JSON values
};

class Settings {
public:
    Settings() = default;

    /// From JSON such as {"model": {"horizon": 24}}. Keys and values are checked where they are used.
    explicit Settings(const Json &json) {
        for (const auto &[section, keys] : json.members()) {
            auto &known = sections_[section];
            if (keys.is_null()) continue;
            for (const auto &[key, value] : keys.members()) known[key] = value.dump();
        }
    }

    /// The settings that were given.
    Json json() const {
        std::map<std::string, std::string> objects;
        for (const auto &[section, keys] : sections_) objects[section] = object(keys);
        return Json(object(objects));
    }

    /// Every setting: the defaults, with these on top. Throws ConfigError if they cannot be used.
    Json resolved() const { return Json(receive_text(ferrocast_config_merge, nullptr, c_text(json().dump()))); }

    /// The JSON Schema of a configuration, with each key's description and default.
    static Json schema() { return Json(receive_text(ferrocast_config_schema)); }

protected:
    template <class T> void set(const std::string &section, const std::string &key, const T &value) {
        std::string text = literal(section + "." + key, value);
        sections_[section][key] = std::move(text);
    }

private:
    std::map<std::string, std::map<std::string, std::string>> sections_; // of JSON values
};

} // namespace detail
} // namespace ferrocast
