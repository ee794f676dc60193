// What the programs that time a peer share: PROGRAM WORKLOAD FOLDER [OPTION...].
//
// FOLDER holds float32 files. `scene` has the low and high corner of each box, the corners of each triangle, or the
// centre of each capsule at the start and at each tick. `paths` has each query's start and motion, in 3D.
// `period` has the seconds from one tick to the next, or 0 for no pause. A workload may have further files.
// The program writes `t`, each query's fraction or -1, and `times`, the nanoseconds of each batch or tick.
#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <limits>
#include <string>
#include <thread>
#include <vector>

struct Path {
    float start[3], motion[3];
};

using Point = std::array<float, 3>;

constexpr float MISS = -1, RADIUS = 0.4f, HALF_HEIGHT = 0.5f;
constexpr size_t BATCH = 1000, PASSES = 3;

class Peer {
  public:
    std::vector<float> scene;

    Peer(int argc, char **argv) : arguments(argv, argv + argc) {
        if (argc < 3)
            quit("usage: " + arguments[0] + " WORKLOAD FOLDER [OPTION...]");
        scene = read<float>("scene");
        paths = read<Path>("paths");
        fractions.resize(paths.size());
    }

    bool is(const char *kind) const {
        return arguments[1].find(kind) != std::string::npos;
    }

    bool has(const char *option) const {
        return std::find(arguments.begin() + 3, arguments.end(), option) != arguments.end();
    }

    size_t capsules() const {
        return scene.size() / 3 / (paths.size() / BATCH + 1);
    }

    template <class Row> std::vector<Row> read(const std::string &name) const {
        std::ifstream file(arguments[2] + "/" + name, std::ios::binary | std::ios::ate);
        std::vector<Row> rows(file ? size_t(file.tellg()) / sizeof(Row) : 0);
        if (!file.seekg(0).read(reinterpret_cast<char *>(rows.data()), std::streamsize(rows.size() * sizeof(Row))))
            quit("cannot read " + name);
        return rows;
    }

    size_t number_of(const Path &path) const {
        return size_t(&path - paths.data());
    }

    // cast(paths, count, fractions) answers a batch, which counts at its fastest pass.
    template <class Cast> void run_batches(Cast cast) {
        run(PASSES, BATCH, [&](size_t first, size_t count) { cast(&paths[first], count, &fractions[first]); });
    }

    // cast(path) returns a fraction or MISS.
    template <class Cast> void run_each(Cast cast) {
        run_batches([&](const Path *some, size_t count, float *out) { std::transform(some, some + count, out, cast); });
    }

    // Each tick calls move(tick), and then cast(path, row) for each of its rows. There is one pass, as bodies move.
    template <class Move, class Cast> void run_ticks(size_t rows, Move move, Cast cast) {
        run(1, rows, [&](size_t first, size_t count) {
            move(first / rows);
            for (size_t row = 0; row < count; row++)
                fractions[first + row] = cast(paths[first + row], row);
        });
    }

  private:
    std::vector<std::string> arguments;
    std::vector<Path> paths;
    std::vector<float> fractions;

    [[noreturn]] static void quit(const std::string &problem) {
        fprintf(stderr, "%s\n", problem.c_str());
        exit(1);
    }

    void write(const std::string &name, const std::vector<float> &values) const {
        std::ofstream file(arguments[2] + "/" + name, std::ios::binary);
        file.write(reinterpret_cast<const char *>(values.data()), std::streamsize(values.size() * sizeof(float)));
        if (!file.flush())
            quit("cannot write " + name);
    }

    template <class Step> void run(size_t passes, size_t rows, Step step) {
        using Clock = std::chrono::steady_clock;
        std::chrono::duration<double> period(read<float>("period").at(0));
        std::vector<float> times((paths.size() + rows - 1) / rows, std::numeric_limits<float>::infinity());
        auto start = Clock::now();
        for (size_t pass = 0; pass < passes; pass++)
            for (size_t batch = 0; batch < times.size(); batch++) {
                std::this_thread::sleep_until(start + period * double(batch + 1));
                auto began = Clock::now();
                step(batch * rows, std::min(rows, paths.size() - batch * rows));
                std::chrono::duration<float, std::nano> took = Clock::now() - began;
                times[batch] = std::min(times[batch], took.count());
            }
        write("t", fractions);
        write("times", times);
    }
};
