// What the programs that time a peer share: PROGRAM WORKLOAD FOLDER [OPTION...].
//
// FOLDER holds float32 files. `scene` has the low and high corner of each box, the corners of each triangle, or the
// centre of each capsule at the start and at each tick. `paths` has each query's start and motion, in 3D.
// The program writes `t`, each query's fraction or -1, and `times`, the nanoseconds of each batch or tick.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <limits>
#include <string>
#include <vector>

struct Path {
    float start[3], motion[3];
};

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
        times.assign((paths.size() + BATCH - 1) / BATCH, std::numeric_limits<float>::infinity());
    }

    bool is(const char *kind) const {
        return arguments[1].find(kind) != std::string::npos;
    }

    bool has(const char *option) const {
        return std::find(arguments.begin() + 3, arguments.end(), option) != arguments.end();
    }

    size_t capsules() const {
        return scene.size() / 3 / (times.size() + 1);
    }

    // cast(paths, count, fractions) answers a batch, which counts at its fastest pass.
    template <class Cast> void run_batches(Cast cast) {
        run(PASSES, [&](size_t, size_t first, size_t count) { cast(&paths[first], count, &fractions[first]); });
    }

    // cast(path) returns a fraction or MISS.
    template <class Cast> void run_each(Cast cast) {
        run(PASSES, [&](size_t, size_t first, size_t count) { cast_each(cast, first, count); });
    }

    // move(centres, tick) moves every capsule. There is one pass, since the tree's ageing is part of the cost.
    template <class Move, class Cast> void run_ticks(Move move, Cast cast) {
        run(1, [&](size_t tick, size_t first, size_t count) {
            move(&scene[(tick + 1) * capsules() * 3], tick);
            cast_each(cast, first, count);
        });
    }

  private:
    std::vector<std::string> arguments;
    std::vector<Path> paths;
    std::vector<float> fractions, times;

    [[noreturn]] static void quit(const std::string &problem) {
        fprintf(stderr, "%s\n", problem.c_str());
        exit(1);
    }

    template <class Row> std::vector<Row> read(const std::string &name) const {
        std::ifstream file(arguments[2] + "/" + name, std::ios::binary | std::ios::ate);
        std::vector<Row> rows(file ? size_t(file.tellg()) / sizeof(Row) : 0);
        if (!file.seekg(0).read(reinterpret_cast<char *>(rows.data()), std::streamsize(rows.size() * sizeof(Row))))
            quit("cannot read " + name);
        return rows;
    }

    void write(const std::string &name, const std::vector<float> &values) const {
        std::ofstream file(arguments[2] + "/" + name, std::ios::binary);
        file.write(reinterpret_cast<const char *>(values.data()), std::streamsize(values.size() * sizeof(float)));
        if (!file.flush())
            quit("cannot write " + name);
    }

    template <class Cast> void cast_each(Cast &cast, size_t first, size_t count) {
        for (size_t i = first; i < first + count; i++)
            fractions[i] = cast(paths[i]);
    }

    template <class Step> void run(size_t passes, Step step) {
        for (size_t pass = 0; pass < passes; pass++)
            for (size_t batch = 0; batch < times.size(); batch++) {
                auto began = std::chrono::steady_clock::now();
                step(batch, batch * BATCH, std::min(BATCH, paths.size() - batch * BATCH));
                std::chrono::duration<float, std::nano> took = std::chrono::steady_clock::now() - began;
                times[batch] = std::min(times[batch], took.count());
            }
        write("t", fractions);
        write("times", times);
    }
};
