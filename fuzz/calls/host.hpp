// A host that keeps the header's rules and nothing more. The input chooses every argument.
#pragma once

#include <ferrocast.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <initializer_list>
#include <memory>
#include <string>
#include <vector>

// JSON in which each # stands for a number. None may name a file to write.
using Texts = std::initializer_list<const char *>;

// How to free each kind of handle, and how to make a usable one when a call needs it.
template <class Handle> struct Kind;

class Host {
  public:
    Host(const uint8_t *input, size_t size) : next(input), end(input + size) {}

    ~Host() {
        while (!handles.empty()) drop_any();
    }

    bool has_input() const { return next != end; }
    size_t below(size_t count) { return has_input() ? *next++ % count : 0; }
    bool rarely() { return below(32) == 31; }
    template <class T> T pick(std::initializer_list<T> items) { return items.begin()[below(items.size())]; }

    int64_t number() {
        const auto choice = static_cast<int64_t>(below(16));
        if (choice < 14) return 1 + choice % 5;
        return pick<int64_t>({0, -1, 40, 1 << 30, 1LL << 32, 1LL << 62, INT64_MAX, INT64_MIN});
    }

    double real() { return pick({1.0, 0.9, 0.0, -1.0, 1e308, 1e-320, __builtin_nan(""), __builtin_inf()}); }

    const char *text(Texts texts) {
        if (rarely()) return pick<const char *>({nullptr, "", "\xff", "[]", "{\"", last_text.c_str()});
        std::string text;
        for (const char *at = pick(texts); *at; at++) {
            text += *at == '#' ? std::to_string(number()) : std::string(1, *at);
        }
        return keep(std::vector<char>(text.c_str(), text.c_str() + text.size() + 1));
    }

    // Exactly as large as `items`, so that the sanitizer sees a read past the end. It outlives every handle.
    template <class T> const T *keep(std::vector<T> items) {
        auto kept = std::make_shared<std::vector<T>>(items.begin(), items.end());
        buffers.push_back(kept);
        return kept->data();
    }

    template <class Handle> Handle *handle() {
        if (rarely()) return nullptr;
        if (all<Handle>().empty()) Kind<Handle>::make(*this);
        return handle_at_hand<Handle>();
    }

    template <class Handle> Handle *handle_at_hand() {
        const auto found = all<Handle>();
        return found.empty() ? nullptr : found[found.size() - 1 - below(found.size())];
    }

    // Calls `function` with `arguments` and then a place for its result, which the host keeps.
    template <class Result, class Function, class... Arguments> void make(Function function, Arguments... arguments) {
        auto *result = reinterpret_cast<Result *>(1);
        const bool made = succeeds(function(arguments..., &result));
        if (!made && result) fault("a failure left its result set");
        if (result) adopt(result);
    }

    // Calls a function that makes one thing of one handle.
    template <class Handle, class Result> void ask(ferrocast_error *(*function)(const Handle *, Result **)) {
        make<Result>(function, handle<Handle>());
    }

    bool succeeds(ferrocast_error *error) {
        if (ferrocast_error_code(error) == FERROCAST_ERROR_INTERNAL) fault(ferrocast_error_message(error));
        if (error && !*ferrocast_error_message(error)) fault("an error has no message");
        ferrocast_error_free(error);
        return !error;
    }

    // Anything else that the host must release at some time.
    void defer(std::function<void()> release) { handles.push_back({nullptr, nullptr, release}); }

    void drop_any() {
        if (handles.empty()) return;
        const auto chosen = handles.begin() + static_cast<long>(below(handles.size()));
        chosen->release();
        handles.erase(chosen);
    }

    std::string last_text;

  private:
    struct Held {
        const void *kind;
        void *pointer;
        std::function<void()> release;
    };

    [[noreturn]] static void fault(const char *what) {
        std::fprintf(stderr, "%s\n", what);
        std::abort();
    }

    void adopt(char *text) {
        last_text = text;
        ferrocast_string_free(text);
    }

    template <class Handle> void adopt(Handle *made) {
        handles.push_back({&Kind<Handle>::free, made, [made] { Kind<Handle>::free(made); }});
    }

    template <class Handle> std::vector<Handle *> all() const {
        std::vector<Handle *> found;
        for (const Held &held : handles) {
            if (held.kind == &Kind<Handle>::free) found.push_back(static_cast<Handle *>(held.pointer));
        }
        return found;
    }

    const uint8_t *next, *end;
    std::vector<std::shared_ptr<void>> buffers;
    std::vector<Held> handles;
};
