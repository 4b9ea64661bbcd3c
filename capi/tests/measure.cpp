// `measure CASES time` prints the cost of starting, then that of a translation and of an evaluation for each case
// whose number arrives on standard input.
// `measure CASES soak N` translates N times on four threads, and fails if a result differs or memory grows.
#include <malloc.h>
#include <unistd.h>

#include <atomic>
#include <ctime>
#include <string>
#include <thread>

#include "cases.hpp"

static gcn2spv_translator *translator;

static double resident_megabytes() {
    double size = 0, resident = 0;
    CHECK(std::ifstream("/proc/self/statm") >> size >> resident);
    return resident * double(sysconf(_SC_PAGESIZE)) / 1e6;
}

static double thread_microseconds() {
    timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return 1e6 * double(now.tv_sec) + 1e-3 * double(now.tv_nsec);
}

template <typename F> static double microseconds(int repeats, F action) {
    double start = thread_microseconds();
    for (int i = 0; i < repeats; i++) action();
    return (thread_microseconds() - start) / repeats;
}

template <typename F> static double best_of(int rounds, int repeats, F action) {
    double best = 1e18;
    while (rounds--) best = std::min(best, microseconds(repeats, action));
    return best;
}

static const gcn2spv_translation *translate(const Case &c) {
    const gcn2spv_translation *result;
    gcn2spv_error error;
    if (gcn2spv_translate(translator, &c.shader, &result, &error)) std::fprintf(stderr, "%s\n", error.message);
    CHECK(result);
    return result;
}

static void time_cases(const std::deque<Case> &cases) {
    gcn2spv_evaluator *evaluator;
    CHECK(!gcn2spv_evaluator_create(&evaluator, nullptr));
    std::fflush(stdout);
    for (size_t number; std::scanf("%zu", &number) == 1; std::fflush(stdout)) {
        const Case &c = cases.at(number);
        double translating = best_of(4, 1, [&] { gcn2spv_translation_destroy(translate(c)); });
        const gcn2spv_translation *result = translate(c);
        gcn2spv_resources resources;
        double evaluating = best_of(4, 100, [&] {
            CHECK(!gcn2spv_evaluate(evaluator, result->plan, &c.shader.state, &resources, nullptr) && resources.fits);
        });
        std::printf("%f %f\n", translating, evaluating);
        gcn2spv_translation_destroy(result);
    }
    gcn2spv_evaluator_destroy(evaluator);
}

static void soak(const std::deque<Case> &cases, long count) {
    std::vector<const gcn2spv_translation *> first;
    for (const Case &c : cases) first.push_back(translate(c));
    std::atomic<long> left;
    auto work = [&] {
        gcn2spv_evaluator *evaluator;
        CHECK(!gcn2spv_evaluator_create(&evaluator, nullptr));
        for (long turn; (turn = left--) > 0;) {
            size_t n = size_t(turn) % cases.size();
            const gcn2spv_translation *result = translate(cases[n]);
            CHECK(std::equal(result->words, result->words + result->word_count, first[n]->words,
                             first[n]->words + first[n]->word_count));
            gcn2spv_resources resources;
            CHECK(!gcn2spv_evaluate(evaluator, first[n]->plan, &cases[n].shader.state, &resources, nullptr));
            CHECK(resources.key == result->plan->module_key);
            gcn2spv_translation_destroy(result);
        }
        gcn2spv_evaluator_destroy(evaluator);
    };
    double resident[10];
    for (int round = 0; round < 10; round++) {
        left = count / 10;
        std::thread threads[] = {std::thread(work), std::thread(work), std::thread(work), std::thread(work)};
        for (std::thread &thread : threads) thread.join();
        resident[round] = resident_megabytes();
        std::printf("after %ld translations: %.1f MB resident", (round + 1) * (count / 10), resident[round]);
#if defined(__GLIBC__) && __GLIBC_MINOR__ >= 33
        std::printf(", %.2f MB held from malloc", double(mallinfo2().uordblks) / 1e6);
#endif
        std::printf("\n");
    }
    for (const gcn2spv_translation *result : first) gcn2spv_translation_destroy(result);
#ifndef SANITIZED // which holds freed memory back, and reports leaks by itself
    CHECK(*std::min_element(resident + 7, resident + 10) < *std::max_element(resident, resident + 5) + 2);
#endif
}

int main(int argc, char **argv) {
    CHECK(argc == 3 || argc == 4);
    std::deque<Case> cases = load_cases(argv[1]);
    double before = resident_megabytes();
    double starting = microseconds(1, [&] {
        CHECK(!gcn2spv_translator_create(nullptr, nullptr, &translator, nullptr));
        gcn2spv_translation_destroy(translate(cases[0]));
    });
    std::printf("%.1f ms and %.1f MB to start and translate once\n", starting / 1000, resident_megabytes() - before);
    if (argc == 4) soak(cases, std::stol(argv[3]));
    else time_cases(cases);
    gcn2spv_translator_destroy(translator);
}
