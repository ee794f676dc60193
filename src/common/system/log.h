// The log: standard error, one line an event, from any thread. Pass users' text through quote().
//
// Each format string has its own allowance of lines a second, so that a flood of one event hides no other. The next
// line of that kind tells how many were left out.
#pragma once

typedef enum { LOG_LEVEL_INFO, LOG_LEVEL_WARNING, LOG_LEVEL_ERROR } log_level;

__attribute__((format(printf, 2, 3))) void log_event(log_level level, const char *format, ...);

#define log_info(...) log_event(LOG_LEVEL_INFO, __VA_ARGS__)
#define log_warning(...) log_event(LOG_LEVEL_WARNING, __VA_ARGS__)
#define log_error(...) log_event(LOG_LEVEL_ERROR, __VA_ARGS__)
