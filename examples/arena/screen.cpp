#include "screen.hpp"

#include <algorithm>
#include <cmath>

/// From the space to the underscore, three pixels by five: each octal digit is a row.
static const unsigned short GLYPHS[64] = {
    000000, 022202, 055000, 057575, 036236, 051245, 025253, 022000, 012221, 042224, 005250, 002720, 000024,
    000700, 000002, 011244, 075557, 026227, 071747, 071317, 055711, 074717, 074757, 071122, 075757, 075717,
    002020, 002024, 012421, 007070, 042124, 061202, 025743, 025755, 065656, 034443, 065556, 074647, 074644,
    034553, 055755, 072227, 011152, 055655, 044447, 057755, 065555, 025552, 065644, 025573, 065655, 034216,
    072222, 055557, 055552, 055775, 055255, 055222, 071247, 032223, 044211, 062226, 025000, 000007};

Screen::Screen(int width, int height, bool wants_window)
    : picture(SDL_CreateRGBSurfaceWithFormat(0, width, height, 24, SDL_PIXELFORMAT_BGR24)) {
    if (!wants_window || SDL_Init(SDL_INIT_VIDEO) != 0) return;
    const std::string driver = SDL_GetCurrentVideoDriver();
    if (driver == "dummy" || driver == "offscreen") return;
    window = SDL_CreateWindow("Plait arena: arrow keys to move", SDL_WINDOWPOS_CENTERED, SDL_WINDOWPOS_CENTERED, width, height, 0);
}

Screen::~Screen() {
    SDL_FreeSurface(picture);
    SDL_Quit();
}

bool Screen::is_open() {
    for (SDL_Event event; window && SDL_PollEvent(&event);) {
        if (event.type == SDL_QUIT || (event.type == SDL_KEYDOWN && event.key.keysym.sym == SDLK_ESCAPE)) return false;
    }
    return true;
}

void Screen::fill(SDL_Rect area, plait_vec3 color) {
    const auto level = [](float part) { return static_cast<Uint8>(part > 0 ? std::min(part, 1.0f) * 255 : 0); };
    SDL_FillRect(picture, &area, SDL_MapRGB(picture->format, level(color.x), level(color.y), level(color.z)));
}

void Screen::clear(plait_vec3 color) { fill({0, 0, picture->w, picture->h}, color); }

void Screen::disc(plait_vec2 centre, float radius, plait_vec3 color) {
    // Scripts can write any float, NaN included.
    if (!(radius > 0 && radius < 1e3f && std::abs(centre.x) < 1e4f && std::abs(centre.y) < 1e4f)) return;
    for (float y = 0.5f - radius; y < radius; y++) {
        const int half = static_cast<int>(std::sqrt(radius * radius - y * y) + 0.5f);
        fill({static_cast<int>(centre.x) - half, static_cast<int>(std::floor(centre.y + y)), 2 * half, 1}, color);
    }
}

void Screen::text(int row, const std::string &line, plait_vec3 color) {
    constexpr int SCALE = 2, MARGIN = 10;
    int x = MARGIN;
    for (const unsigned char letter : line) {
        const unsigned index = static_cast<unsigned>(SDL_toupper(letter) - ' ');
        const unsigned glyph = GLYPHS[index < 64 ? index : '?' - ' '];
        for (int dot = 0; dot < 15; dot++) {
            if (glyph >> (14 - dot) & 1) fill({x + dot % 3 * SCALE, MARGIN + (row * 8 + dot / 3) * SCALE, SCALE, SCALE}, color);
        }
        x += 4 * SCALE;
    }
}

void Screen::show(float seconds) {
    if (!window) return;
    SDL_BlitSurface(picture, nullptr, SDL_GetWindowSurface(window), nullptr);
    SDL_UpdateWindowSurface(window);
    const double now = SDL_GetTicks();
    next_frame_ms = std::max(next_frame_ms + seconds * 1000, now);
    SDL_Delay(static_cast<Uint32>(next_frame_ms - now));
}

bool Screen::save(const std::string &path) {
    const bool saved = SDL_SaveBMP(picture, path.c_str()) == 0;
    saved ? std::printf("Wrote %s\n", path.c_str()) : std::fprintf(stderr, "%s\n", SDL_GetError());
    return saved;
}
