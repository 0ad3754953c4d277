// usage: arena [--frames N] [--picture FILE.bmp] [--scripts FOLDER] [--api FILE]
// With --frames, or with no display, the game plays itself.
#include <algorithm>
#include <deque>
#include <map>

#include "screen.hpp"
#include "world.hpp"

constexpr float DT = 1.0f / 60;
constexpr int FRAMES_PER_TIMING = 30, FRAMES_TO_SHOW_AN_ERROR = 600;

/// The time of each language since the last call, for one frame.
static std::string take_timing(plait::Runtime &scripts) {
    double ms[3] = {};
    scripts.list_scripts([&](const plait_script_info &script) {
        ms[script.language] += script.nanoseconds / 1e6 / FRAMES_PER_TIMING;
    });
    scripts.set_option(PLAIT_OPTION_STATISTICS, true);
    char line[100];
    std::snprintf(line, sizeof line, "C# %.3f ms   Lua %.3f ms   Snake %.3f ms", ms[0], ms[1], ms[2]);
    return line;
}

int main(int argc, char **argv) {
    std::map<std::string, std::string> flags = {
        {"--frames", "0"}, {"--picture", ""}, {"--scripts", ARENA_SCRIPTS}, {"--api", ""}};
    for (int i = 1; i < argc; i += 2) {
        if (!flags.count(argv[i]) || i + 1 == argc) {
            std::fprintf(stderr,
                         "usage: arena [--frames N] [--picture FILE.bmp] [--scripts FOLDER] [--api FILE]\n");
            return 2;
        }
        flags[argv[i]] = argv[i + 1];
    }
    const int asked = std::atoi(flags["--frames"].c_str());
    Screen screen(WIDTH, HEIGHT, asked == 0);
    const bool unattended = !screen.has_window();
    const int frames = asked ? asked : unattended ? 1200 : INT32_MAX;

    int frame = 0, errors = 0;
    std::string timing;
    std::deque<std::pair<int, std::string>> recent_errors;
    World world(unattended);
    world.scripts.on_error([&](const plait::Error &error) {
        std::fprintf(stderr, "%s\n", error.text().c_str());
        const std::string file = error.file.substr(error.file.find_last_of("/\\") + 1);
        const std::string text = file + ":" + std::to_string(error.line) + ": " + error.message;
        // Each instance of a broken script fails in the same way, and would crowd out the other errors.
        const auto is_same = [&](const auto &shown) { return shown.second == text; };
        if (std::none_of(recent_errors.begin(), recent_errors.end(), is_same))
            recent_errors.emplace_back(frame, text);
        errors++;
    });
    if (!flags["--api"].empty()) world.scripts.save_declarations(flags["--api"]);
    if (unattended) world.scripts.set_option(PLAIT_OPTION_RANDOM_SEED, 1);
    world.scripts.set_option(PLAIT_OPTION_WATCH, true);
    const entt::entity rules = world.registry.create();
    world.scripts.load(flags["--scripts"]);
    world.scripts.attach(rules, "Rules");

    for (; frame < frames && screen.is_open(); frame++) {
        // With nobody waiting, every task gets its turn in every frame.
        world.step(DT, unattended ? 1000000 : 4000);
        if (frame % FRAMES_PER_TIMING == 0) timing = take_timing(world.scripts);
        while (recent_errors.size() > 5 ||
               (!recent_errors.empty() && recent_errors[0].first < frame - FRAMES_TO_SHOW_AN_ERROR)) {
            recent_errors.pop_front();
        }
        if (unattended && frame + 1 < frames) continue;

        screen.clear({0.06f, 0.07f, 0.11f});
        for (auto [entity, body, sprite] : world.registry.view<Body, Sprite>().each())
            screen.disc(body.position, body.radius, sprite.color);
        screen.text(0, world.status, {1, 1, 1});
        screen.text(1, timing, {0.6f, 0.7f, 0.8f});
        for (size_t i = 0; i < recent_errors.size(); i++)
            screen.text(3 + 2 * static_cast<int>(i), recent_errors[i].second, {1, 0.4f, 0.4f});
        screen.show(DT);
    }

    std::printf("%d frames: %s, %d errors\n%s\n", frame, world.status.c_str(), errors, timing.c_str());
    if (!flags["--picture"].empty() && !screen.save(flags["--picture"])) return 1;
    return unattended && errors > 0;
}
