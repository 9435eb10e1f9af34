#pragma once

#include <ferrocast.hpp>
#include <gtest/gtest.h>

namespace fc = ferrocast;

/// Expects `statement` to throw a `Kind` whose message holds `words`.
#define EXPECT_REFUSED(statement, Kind, words)                                                                         \
    try {                                                                                                              \
        statement;                                                                                                     \
        ADD_FAILURE() << "nothing was thrown";                                                                         \
    } catch (const Kind &error) {                                                                                      \
        EXPECT_PRED_FORMAT2(testing::IsSubstring, words, error.what());                                                \
    }
