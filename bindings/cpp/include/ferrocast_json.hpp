// A reader for the JSON that reports arrive in. Include ferrocast.hpp, not this file.
#pragma once

#include <cstdint>
#include <limits>
#include <locale>
#include <sstream>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ferrocast_error.hpp"

namespace ferrocast {

/// A JSON value, parsed as it is read. For more than look-ups, give `dump()` to a JSON library.
class Json {
public:
    explicit Json(std::string_view text) : text_(trim(text)) {}

    const std::string &dump() const & noexcept { return text_; }
    std::string dump() && noexcept { return std::move(text_); }
    bool is_null() const noexcept { return text_ == "null"; }

    bool boolean() const {
        if (text_ != "true" && text_ != "false") refuse("true or false");
        return text_ == "true";
    }

    /// Null, which stands for a figure that could not be measured, is NaN.
    double number() const { return is_null() ? std::numeric_limits<double>::quiet_NaN() : parse<double>("a number"); }

    std::int64_t integer() const { return parse<std::int64_t>("an integer"); }

    /// UTF-8.
    std::string string() const {
        const std::string_view body = inside('"', '"', "a string");
        std::string text;
        for (std::size_t at = 0; at < body.size();) {
            if (body[at] == '"') refuse("a string");
            if (body[at] != '\\') {
                text += body[at++];
            } else if (body.substr(at, 2) == "\\u") {
                unescape(body, at, text);
            } else {
                const auto which = std::string_view("\"\\/bfnrt").find(at + 1 < body.size() ? body[at + 1] : '?');
                if (which == std::string_view::npos) refuse("a string");
                text += "\"\\/\b\f\n\r\t"[which];
                at += 2;
            }
        }
        return text;
    }

    std::vector<Json> items() const { return split(inside('[', ']', "an array"), ','); }

    std::vector<std::pair<std::string, Json>> members() const {
        std::vector<std::pair<std::string, Json>> found;
        for (const Json &member : split(inside('{', '}', "an object"), ',')) {
            const std::vector<Json> parts = split(member.text_, ':');
            if (parts.size() != 2) member.refuse("a key and its value");
            found.emplace_back(parts[0].string(), parts[1]);
        }
        return found;
    }

    Json operator[](std::string_view key) const {
        std::string keys;
        for (auto &[name, value] : members()) {
            if (name == key) return std::move(value);
            keys += (keys.empty() ? "" : ", ") + name;
        }
        throw ArgumentError("there is no key `" + std::string(key) + "`; there are " + keys);
    }

private:
    static std::string_view trim(std::string_view text) {
        const std::size_t first = text.find_first_not_of(" \t\r\n"), last = text.find_last_not_of(" \t\r\n");
        return first == std::string_view::npos ? "" : text.substr(first, last - first + 1);
    }

    [[noreturn]] void refuse(const std::string &expected) const {
        throw FormatError("expected " + expected + " in JSON, but found `" + text_.substr(0, 60) + "`");
    }

    /// A stream, because strtod follows the host's locale.
    template <class T> T parse(const char *expected) const {
        std::istringstream stream(text_);
        stream.imbue(std::locale::classic());
        T value{};
        if (!(stream >> value) || !stream.eof()) refuse(expected);
        return value;
    }

    std::string_view inside(char open, char close, const char *expected) const {
        if (text_.size() < 2 || text_.front() != open || text_.back() != close) refuse(expected);
        return std::string_view(text_).substr(1, text_.size() - 2);
    }

    /// Cuts at each separator that is outside all strings and brackets.
    std::vector<Json> split(std::string_view text, char separator) const {
        std::vector<Json> parts;
        if (trim(text).empty()) return parts;
        std::size_t start = 0, depth = 0;
        bool quoted = false;
        const auto cut = [&](std::size_t end) {
            if (parts.emplace_back(text.substr(start, end - start)).text_.empty()) refuse("a value");
            start = end + 1;
        };
        for (std::size_t at = 0; at < text.size(); at++) {
            const char sign = text[at];
            if (sign == '"') quoted = !quoted;
            else if (quoted) at += sign == '\\';
            else if (sign == '[' || sign == '{') depth++;
            else if ((sign == ']' || sign == '}') && depth-- == 0) refuse("matching brackets");
            else if (sign == separator && depth == 0) cut(at);
        }
        if (quoted || depth > 0) refuse("matching quotes and brackets");
        cut(text.size());
        return parts;
    }

    /// Turns the \u escape at `at`, or a surrogate pair of them, into UTF-8.
    void unescape(std::string_view body, std::size_t &at, std::string &text) const {
        const auto unit = [&] {
            const std::string escape(body.substr(at, 6));
            if (escape.size() < 6 || escape.compare(0, 2, "\\u") != 0 ||
                escape.find_first_not_of("0123456789abcdefABCDEF", 2) != std::string::npos) {
                refuse("a \\u escape");
            }
            at += 6;
            return std::stoul(escape.substr(2), nullptr, 16);
        };
        unsigned long point = unit();
        if ((point & 0xfc00) == 0xd800) point = 0x10000 + ((point & 0x3ff) << 10) + (unit() & 0x3ff);
        int tail = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
        text += static_cast<char>(tail == 0 ? point : (0xff80ul >> tail) | (point >> (6 * tail)));
        while (tail-- > 0) text += static_cast<char>(0x80 | ((point >> (6 * tail)) & 0x3f));
    }

    std::string text_;
};

/// Something that did not stop the work. The library never prints one.
struct Warning {
    std::string code;    ///< A stable name for programs, such as "missing_values".
    std::string message; ///< A sentence for people.
};

namespace detail {

inline std::vector<Warning> warnings(const std::string &json) {
    std::vector<Warning> list;
    for (const Json &item : Json(json).items()) list.push_back({item["code"].string(), item["message"].string()});
    return list;
}

} // namespace detail
} // namespace ferrocast
